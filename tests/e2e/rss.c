#include "tests/support/query_steps.h"

#include <signal.h>

SANDBOXED(rss);

static void build_plain_spike(void) { must("gcc -O2 \"$PROGRAMS/memory/spike.c\" -o spike"); }

static int64_t last_mark(void) { return g_ascii_strtoll(must("tail -1 marks"), NULL, 10); }

/* The kernel counts pages on each core, and adds those up only now and then. */
static void assert_near_mark(const char *query) {
    int64_t bytes = sql_integer("%s", query), mark = last_mark();
    cr_assert(ABS(bytes - mark) < mark / 10, "%s gives %ld, and the program saw %ld", query, bytes, mark);
}

#define LAST_RUN " FROM runs ORDER BY id DESC LIMIT 1"

Test(rss, a_recorded_command_that_is_gone_at_once_has_its_peak_and_never_that_of_profctl) {
    build_plain_spike();
    assert_contains(must("profctl record -- ./spike 30 2>&1 >marks"), "RSS: peak 3");
    assert_near_mark("SELECT peak_rss_bytes" LAST_RUN);
    assert_near_mark("SELECT peak_rss_bytes FROM process_rss WHERE name = 'spike'");
    must("profctl record --no-sample -- sh -c './spike 20; ./spike 40; true' >marks");
    assert_near_mark("SELECT peak_rss_bytes" LAST_RUN);
    assert_number(sql_integer("SELECT count(peak_rss_bytes) FROM process_rss WHERE run_id = 2"), 0);
    must("profctl record -- true");
    assert_text(sql("SELECT peak_rss_bytes IS NULL" LAST_RUN), "1");
    assert_contains(must("profctl query runs"), "Peak RSS");
}

Test(rss, a_linked_program_tells_its_peak_as_it_exits_and_one_that_is_killed_has_only_a_lower_bound) {
    build("gcc", "memory/spike.c", LINKED);
    start_daemon("");
    must("./spike 30 >marks && profctl sync");
    assert_near_mark("SELECT peak_rss_bytes" LAST_RUN);
    int pid = start("./spike 20 stay >marks");
    wait_until(sql_integer("SELECT count(*) FROM runs WHERE id = 2 AND peak_rss_bytes > 20e6"));
    kill(pid, SIGKILL);
    finish(pid);
    wait_until(sql_integer("SELECT count(ended_at) FROM runs") == 2);
    assert_text(sql("SELECT peak_rss_bytes IS NULL" LAST_RUN), "1");
    assert_near_mark("SELECT seen_peak_rss_bytes" LAST_RUN);
    assert_contains(must("profctl query runs"), ">=2");
}

Test(rss, an_attached_or_watched_process_has_an_older_peak_apart_from_what_the_run_saw) {
    build_plain_spike();
    int pid = start("./spike 20 stay >marks");
    wait_until(shell("test -s marks").status == 0);
    assert_contains(must("profctl record -p %d --duration 100ms 2>&1", pid), "since it started");
    assert_near_mark("SELECT peak_rss_bytes" LAST_RUN);
    assert_text(sql("SELECT seen_peak_rss_bytes < 10e6" LAST_RUN), "1");
    start_daemon("");
    must("profctl watch -p %d && profctl sync", pid);
    kill(pid, SIGUSR1);
    wait_until(last_mark() > 40000000);
    must("profctl sync");
    assert_near_mark("SELECT seen_peak_rss_bytes" LAST_RUN);
    assert_near_mark("SELECT max(most_rss_bytes) FROM process_rss_intervals");
    assert_text(sql("SELECT max(rss_bytes) < 10e6 FROM activity"), "1");
    assert_contains(must("profctl query timeline"), "RSS");
}
