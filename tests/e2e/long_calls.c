#include "tests/support/query_steps.h"

#include <signal.h>

SANDBOXED(long_calls);

/* On a busy machine other calls are long too, for want of a core. */
#define OWN_NS \
    "(duration_ns - (SELECT total(wait_ns) FROM call_waits WHERE call_id = call_log.id AND state = 'preempted'))"
#define LONG_CALLS_OF(function) " FROM call_log WHERE function = '" function "' AND " OWN_NS " > 40e6"

static void record(const char *slow_calls) {
    build("gcc", "slow/hot_dispatcher.c", "-pthread " LINKED);
    assert_number(shell("profctl record -- ./hot_dispatcher %s", slow_calls).status,
                  strchr(slow_calls, 'k') ? 128 + SIGKILL : 0);
}

Test(long_calls, each_slow_call_of_a_counted_function_and_of_its_callee_is_kept_once) {
    record("rsrsrs");
    assert_text(sql("SELECT count(*), sum(state = 'sleeping')" LONG_CALLS_OF("dispatch")), "6|3");
    assert_text(sql("SELECT count(*), sum(state = 'sleeping')" LONG_CALLS_OF("command")), "6|3");
    const char *text = must("profctl explain dispatch");
    assert_contains(text, "running longer in command");
    assert_contains(text, "asleep in command (");
    assert_contains(text, "memchr");
    assert_contains(text, "were timed, and the rest only counted");
}

Test(long_calls, a_call_that_was_found_is_beside_the_histogram_and_not_in_its_percentiles) {
    record("s");
    assert_text(sql("SELECT estimated" LONG_CALLS_OF("dispatch")), "1");
    assert_text(
        sql("SELECT l.calls, timed_calls = sum(b.calls), timed_share < 0.5, p99_ns < 1e6 FROM function_latency"
            " AS l JOIN latency_buckets AS b USING (function_id) WHERE l.function = 'dispatch' AND NOT b.estimated"),
        "2000001|1|1|1");
    assert_text(sql("SELECT count(*) > 0 FROM latency_buckets WHERE function = 'dispatch' AND estimated"
                    " AND low_ns > 50e6"),
                "1");
    const char *text = must("profctl query latency dispatch");
    assert_contains(text, "Timed");
    assert_contains(text, "Among the calls that were only counted, samples found ");
}

Test(long_calls, a_counted_call_that_waits_for_a_lock_names_it) {
    record("l");
    assert_text(
        sql("SELECT lock FROM call_waits WHERE state = 'lock' AND call_id = (SELECT id" LONG_CALLS_OF("dispatch") ")"),
        "table_lock");
}

Test(long_calls, a_call_that_is_open_when_its_process_is_killed_is_kept) {
    record("k");
    assert_text(sql("SELECT count(*)" LONG_CALLS_OF("dispatch")), "1");
}

Test(long_calls, the_outermost_call_of_a_counted_recursion_is_kept) {
    record("w");
    assert_text(sql("SELECT count(*)" LONG_CALLS_OF("walk")), "1");
}

Test(long_calls, show_gives_no_count_for_a_callee_that_was_timed_only_in_part) {
    record("s");
    assert_text(sql("SELECT count(*), count(p.calls), min(p.estimated) FROM call_parts AS p JOIN call_log AS c"
                    " ON c.id = call_id WHERE c.function = 'main' AND p.function = 'dispatch' AND parent_part = 0"),
                "1|0|1");
}

Test(long_calls, a_daemon_finds_them_in_a_linked_program) {
    build("gcc", "slow/hot_dispatcher.c", "-pthread " LINKED);
    must("profd start && ./hot_dispatcher ssssssssssrrr && profctl sync");
    assert_text(sql("SELECT count(*) FROM (SELECT state" LONG_CALLS_OF("dispatch") " ORDER BY start_ns DESC LIMIT 5)"
                                                                                   " WHERE state != 'sleeping'"),
                "3");
}

/* There profd has to look at a sleeping thread to see it, and on a busy machine it looks late. */
Test(long_calls, they_are_found_where_perf_events_are_refused) {
    build("gcc", "slow/hot_dispatcher.c", "-pthread " LINKED);
    must("gcc \"$PROGRAMS/tools/without_perf.c\" -o without_perf && ./without_perf profctl record -- ./hot_dispatcher "
         "rS");
    assert_text(sql("SELECT count(*), sum(state = 'sleeping')" LONG_CALLS_OF("dispatch")), "2|1");
    assert_text(sql("SELECT count(*) FROM call_parts WHERE function LIKE '%%memchr%%' AND total_ns > 20e6"
                    " AND call_id IN (SELECT id" LONG_CALLS_OF("dispatch") ")"),
                "1");
}

Test(long_calls, show_names_a_function_that_has_no_totals) {
    record("r");
    must("sqlite3 profd.db \"UPDATE functions SET total_ns = 0, self_ns = 0 WHERE name LIKE '%%memchr%%'\"");
    sandbox_skip_audit();
    assert_contains(must("profctl show %ld", sql_integer("SELECT id" LONG_CALLS_OF("dispatch"))), "memchr");
}
