/* Programs that a running daemon samples, with no `profctl record`. */
#include "tests/support/daemon_steps.h"
#include "tests/support/sampling_steps.h"

SANDBOXED(linked_sampling);

static int64_t synced_integer(const char *query) {
    must("profctl sync");
    return sql_integer("%s", query);
}

static int start_idle_workers(void) {
    build("gcc", "daemon/idle_workers.c", "-pthread " LINKED);
    int program = start("./idle_workers");
    wait_until(synced_integer("SELECT total(calls) FROM function_stats WHERE function = 'work'") >= 30);
    return program;
}

static void release(int program) {
    must("touch go");
    assert_number(finish(program), 0);
    must("profctl sync");
}

static int perf_events_of(int pid) {
    return (int)g_ascii_strtoll(must("ls -l /proc/%d/fd | grep -c perf_event || true", pid), NULL, 10);
}

Test(linked_sampling, threads_that_only_wait_have_no_time_on_a_core) {
    start_daemon("");
    release(start_idle_workers());
    assert_text(sql("SELECT sample_event, sample_rate_hz, samples > 0, incomplete FROM runs"), "cpu-clock|997|1|0");
    cr_assert_lt(cpu_of("idle_worker"), column_of("total_ns", "idle_worker") / 50);
    cr_assert_gt(cpu_of("work"), 10 * cpu_of("idle_worker"));
}

Test(linked_sampling, the_rate_comes_from_the_flag_or_the_file_and_0_turns_it_off) {
    must("mkdir -p config/profd && printf '[profd]\\nrate=250\\n' >config/profd/profd.conf");
    start_daemon("");
    release(start_idle_workers());
    assert_number(sql_integer("SELECT sample_rate_hz FROM runs"), 250);
    must("profd stop && rm go profd.db*");
    start_daemon("--rate 0");
    release(start_idle_workers());
    assert_text(sql("SELECT sample_event IS NULL, sampling_note IS NULL, incomplete FROM runs"), "1|1|0");
    assert_contains(shell("profd start --rate fast").err, "0 for no sampling");
}

/* A second set of events would double the time that the kernel is said to have counted. */
static void assert_each_thread_is_sampled_once(void) {
    assert_text(sql("SELECT count(*) FROM runs"), "1");
    assert_text(sql("SELECT tid FROM thread_stats, runs WHERE total_ns > duration_ns * 1.2"), "");
}

Test(linked_sampling, children_are_sampled_once_whether_older_or_younger_than_the_sampling) {
    build("gcc", "daemon/scripted.c", LINKED);
    int daemon = start_daemon("");
    int program = start("./scripted fork busy=go end await=more fork busy=go end reap reap >counts");
    wait_until(synced_integer("SELECT count(*) FROM thread_stats WHERE wait_total_ns > 100e6") == 2);
    int events = perf_events_of(daemon);
    must("touch more");
    wait_until(synced_integer("SELECT count(*) FROM thread_stats WHERE wait_total_ns > 100e6") == 3);
    assert_number(perf_events_of(daemon), events);
    release(program);
    assert_each_thread_is_sampled_once();
}

Test(linked_sampling, a_program_that_is_stored_in_its_first_moments_still_gets_its_waiting_time) {
    build("gcc", "daemon/scripted.c", LINKED);
    start_daemon("");
    for (int i = 0; i < 5; i++)
        must("rm -f go; ./scripted mark=%1$d await=go & until test -e %1$d; do :; done; profctl sync; touch go; wait",
             i);
    assert_number(synced_integer("SELECT count(wait_total_ns) FROM thread_stats"), 5);
}

Test(linked_sampling, a_recorded_program_is_not_sampled_a_second_time) {
    build("gcc", "daemon/idle_workers.c", "-pthread " LINKED);
    start_daemon("");
    int recorder = start("profctl record --no-sample -- env -u PROFD_RUN ./idle_workers 2>summary");
    wait_until(synced_integer("SELECT total(calls) FROM function_stats WHERE function = 'work'") >= 10);
    release(recorder);
    assert_text(sql("SELECT sample_event IS NULL FROM runs"), "1");
}

Test(linked_sampling, the_next_daemon_samples_on_and_the_time_between_is_a_gap) {
    int daemon = start_daemon("");
    int program = start_idle_workers();
    kill_now(daemon);
    int64_t samples = sql_integer("SELECT samples FROM runs"), until_ns = sql_integer("SELECT duration_ns FROM runs");
    start_daemon("");
    wait_until(synced_integer("SELECT samples FROM runs") > samples);
    release(program);
    assert_text(sql("SELECT missing, cause, start_ns = %ld, end_ns > start_ns, incomplete FROM gaps, runs", until_ns),
                "samples|profd was not running|1|1|1");
    assert_each_thread_is_sampled_once();
}

Test(linked_sampling, programs_beyond_the_limit_on_open_files_are_counted_and_have_a_gap) {
    build("gcc", "daemon/scripted.c", LINKED);
    start("sh -c 'ulimit -n 256 && exec profd run 2>profd.log'");
    wait_until(shell("profd status").status == 0);
    int programs = start("sh -c 'for i in $(seq 20); do ./scripted work=5 await=go & done; wait'");
    wait_until(synced_integer("SELECT count(*) FROM runs WHERE sample_event IS NOT NULL OR incomplete") == 20);
    release(programs);
    assert_number(calls_of("work"), 100);
    assert_text(sql("SELECT DISTINCT missing, cause LIKE '%%ulimit -Hn%%' FROM gaps"), "samples|1");
    assert_text(sql("SELECT id FROM runs WHERE (sample_event IS NULL) != (id IN (SELECT run_id FROM gaps))"), "");
}

Test(linked_sampling, the_daemon_gives_back_all_events_and_buffers_when_nothing_runs) {
    int daemon = start_daemon("");
    int before = perf_events_of(daemon);
    release(start_idle_workers());
    wait_until(perf_events_of(daemon) == before);
}
