#include "tests/support/sandbox.h"

SANDBOXED(call_trees);

#define FIRST_CALL(function) "(SELECT id FROM call_log WHERE function = '" function "' ORDER BY start_ns LIMIT 1)"
#define LAST_CALL(function) "(SELECT id FROM call_log WHERE function = '" function "' ORDER BY start_ns DESC LIMIT 1)"
#define CALLS_THAT_DO_NOT_ADD_UP         \
    "SELECT count(*) FROM call_log AS c" \
    " WHERE abs((SELECT sum(self_ns) FROM call_parts WHERE call_id = c.id) - duration_ns) > 100"

Test(call_trees, a_kept_call_has_what_ran_inside_it_and_its_parts_add_up) {
    build("gcc", "annotated/trees.c", "");
    must("profctl record --no-sample ./trees");
    assert_text(sql("SELECT function, calls, self_ns >= 20e6 FROM call_parts"
                    " WHERE call_id = " FIRST_CALL("even") " ORDER BY part"),
                "even|1|0\nodd|3|0\neven|3|0\nnap|1|1");
    assert_text(
        sql("SELECT function, calls, estimated FROM call_parts WHERE call_id = " FIRST_CALL("batch") " ORDER BY 1"),
        "batch|1|0\nitem|20000|0\nnap|1|0");
    assert_text(sql("SELECT function, wait_ns >= 19e6 FROM call_waits"
                    " WHERE state = 'sleeping' AND call_id = " FIRST_CALL("batch")),
                "nap|1");
    assert_text(
        sql("SELECT count(*) FROM call_parts WHERE function = 'tiny' AND calls < 20e6 AND call_id = " FIRST_CALL(
            "sweep")),
        "0");
    assert_text(sql(CALLS_THAT_DO_NOT_ADD_UP), "0");
}

Test(call_trees, a_counted_function_that_blocks_once_is_caught_and_blamed) {
    build("gcc", "annotated/trees.c", "");
    must("profctl record ./trees");
    assert_text(
        sql("SELECT state FROM slow_calls WHERE function = 'tiny' AND duration_ns > 50e6 AND state = 'sleeping'"),
        "sleeping");
    assert_text(sql("SELECT total_ns > 50e6 FROM call_parts WHERE function = 'tiny' AND call_id = " LAST_CALL("sweep")),
                "1");
    assert_text(sql("SELECT p99_ns < 1000, max_ns > 50e6, estimated FROM function_latency WHERE function = 'tiny'"),
                "1|1|1");
}

Test(call_trees, a_counted_function_is_blamed_for_several_waits_and_in_a_call_that_ends_much_later) {
    build("gcc", "annotated/blocks_early.c", "");
    must("profctl record ./blocks_early");
    assert_text(
        sql("SELECT count(*) FROM call_log WHERE function = 'tiny' AND state = 'sleeping' AND duration_ns > 50e6"),
        "5");
    assert_text(
        sql("SELECT sum(wait_ns) > 70e6 FROM call_waits WHERE state = 'sleeping' AND call_id = " LAST_CALL("pair")),
        "1");
    assert_text(sql(CALLS_THAT_DO_NOT_ADD_UP), "0");
}

Test(call_trees, percentiles_are_within_their_stated_error_of_all_the_calls) {
    build("gcc", "workloads/server.c", "");
    must("profctl record --no-sample --keep-all=handle_request ./server 2000");
    static const struct {
        const char *column;
        int rank;
    } percentiles[] = {{"p50", 1000}, {"p90", 1800}, {"p99", 1980}, {"p999", 1998}, {"max", 2000}};
    for (size_t i = 0; i < G_N_ELEMENTS(percentiles); i++) {
        int64_t exact = sql_integer(
            "SELECT duration_ns FROM call_log WHERE function = 'handle_request' ORDER BY 1 LIMIT 1 OFFSET %d",
            percentiles[i].rank - 1);
        int64_t shown =
            sql_integer("SELECT %s_ns FROM function_latency WHERE function = 'handle_request'", percentiles[i].column);
        cr_assert_leq(ABS(shown - exact), exact * 32 / 1000 + 100, "%s is %ld, not %ld", percentiles[i].column, shown,
                      exact);
    }
}
