/* What must hold of times however busy the machine is. How near estimates come is for the benchmarks. */
#include "tests/support/sampling_steps.h"

SANDBOXED(times);

static void record_scene(const char *scene) {
    build("gcc", "known_shares.c", "");
    must("profctl record -- ./known_shares %s", scene);
}

static void assert_times_add_up(void) {
    assert_no_child_exceeds_its_parent();
    int64_t in_stacks = sql_integer("SELECT total_ns FROM stack_stats WHERE stack = 'main'");
    cr_assert_leq(labs(in_stacks - column_of("total_ns", "main")), in_stacks / 1000);
    int64_t selves = sql_integer("SELECT sum(self_ns) FROM stack_stats WHERE stack LIKE 'main%%'");
    cr_assert_leq(selves, in_stacks);
    cr_assert_geq(selves + sql_integer("SELECT overhead_ns FROM runs"), in_stacks);
}

Test(times, hot_tiny_functions_keep_exact_counts_and_are_marked_as_estimates) {
    record_scene("shares");
    assert_text(sql("SELECT function, calls, estimated FROM function_stats WHERE calls ORDER BY function"),
                "main|1|0\none_part|1000000|1\nshares|1|0\nthree_parts|1000000|1");
    assert_number(column_of("self_estimated", "shares"), 1);
    cr_assert_gt(column_of("self_ns", "three_parts"), column_of("self_ns", "one_part"));
    assert_times_add_up();
}

Test(times, a_counted_function_in_a_cycle_has_the_total_of_the_stack_where_it_first_appears) {
    record_scene("cycle");
    assert_number(calls_of("term"), 2000000);
    assert_number(column_of("total_ns", "term"),
                  sql_integer("SELECT total_ns FROM stack_stats WHERE stack = 'main;cycle;expression;term'"));
    cr_assert_leq(column_of("total_ns", "term"), column_of("total_ns", "expression"));
    cr_assert_leq(column_of("total_ns", "expression"), column_of("total_ns", "cycle"));
    assert_times_add_up();
}

Test(times, the_one_call_in_a_million_that_blocks_is_charged_and_kept) {
    record_scene("blocking");
    assert_number(column_of("estimated", "rarely_blocks"), 1);
    cr_assert_geq(column_of("max_ns", "rarely_blocks"), 150000000);
    assert_number(sql_integer("SELECT count(*) FROM call_log WHERE function = 'rarely_blocks' AND duration_ns > 150e6"),
                  1);
    assert_times_add_up();
}

Test(times, a_sleep_before_the_first_counted_call_is_not_charged_to_it) {
    record_scene("sleep");
    cr_assert_geq(column_of("total_ns", "sleeps_then_calls") - column_of("total_ns", "rarely_blocks"), 300000000);
    assert_times_add_up();
}

Test(times, waiting_for_a_shared_core_is_not_the_hooks_time) {
    build("gcc", "slow/rivals.c", "");
    must("profctl record --no-sample ./rivals");
    assert_number(calls_of("step"), 2000);
    assert_text(sql("SELECT overhead_ns < 0.2 * total_ns FROM runs, function_stats WHERE function = 'main'"), "1");
}

Test(times, tiny_functions_stop_being_timed_although_their_threads_mostly_wait_for_a_core) {
    must("gcc -O2 \"$PROGRAMS/workloads/fan.c\" $(profctl flags --cc gcc) -o fan");
    must("taskset -c $(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status) "
         "profctl record --no-sample ./fan 120000 128 3");
    assert_text(sql("SELECT sum(calls), avg(estimated) > 0.5 FROM function_stats WHERE function GLOB '[abc][0-9]'"),
                "15360000|1");
}

Test(times, samples_from_around_the_start_and_end_of_a_process_are_not_counted_beside_its_hooks) {
    must("gcc -O2 \"$PROGRAMS/workloads/calls.c\" $(profctl flags --cc gcc) -o calls");
    must("while [ ! -e ended ]; do profctl sync; done >/dev/null 2>&1 & "
         "profctl record --only 'lea?' -- sh -c 'for i in $(seq 100); do ./calls 80000; done'; touch ended; wait");
    assert_text(sql("SELECT function, calls FROM function_stats"), "leaf|4000000");
}
