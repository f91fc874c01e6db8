/* Functions that the budget has made counted. */
#include "tests/support/sandbox.h"

SANDBOXED(counted);

static const char *edges_of(int run) {
    return sql("SELECT caller, callee, line, calls FROM call_edges WHERE run_id = %d AND calls ORDER BY 1, 2, 3", run);
}

static const char *calls_by_stack(const char *stack) {
    return sql("SELECT coalesce(sum(calls), 'unknown') FROM stack_stats WHERE run_id = 1 AND stack = '%s'", stack);
}

static void assert_as_if_all_were_timed(const char *compiler, const char *flags) {
    must("%s -O2 -g %s \"$PROGRAMS/counted.c\" -o counted", compiler, flags);
    must("profctl record --overhead 0%% ./counted && profctl record --overhead unlimited ./counted");
    assert_text(sql("SELECT calls, estimated FROM function_stats WHERE function = 'leaf' ORDER BY run_id"),
                "1400000|1\n1400000|0");
    assert_text(edges_of(1), edges_of(2));
    assert_text(sql("SELECT stack, calls FROM stack_stats WHERE run_id = 1 AND calls EXCEPT"
                    " SELECT stack, calls FROM stack_stats WHERE run_id = 2"),
                "");
    assert_text(calls_by_stack("main;host;only_here"), "400000");
    assert_text(calls_by_stack("main;left;shared"), "400000");
    assert_text(calls_by_stack("main;left;shared;leaf"), "unknown");
}

Test(counted, inlined_callers_with_the_hooks_of_gcc_are_as_if_all_were_timed) {
    assert_as_if_all_were_timed("gcc", "-finstrument-functions");
    assert_text(calls_by_stack("main;host;outer;inner;rare"), "40");
}

Test(counted, inlined_callers_with_the_hooks_of_clang_are_as_if_all_were_timed) {
    assert_as_if_all_were_timed("clang", "-finstrument-functions");
    assert_text(calls_by_stack("main;host;outer;inner;rare"), "40");
}

Test(counted, edges_with_the_flags_for_gcc_are_as_if_all_were_timed) {
    assert_as_if_all_were_timed("gcc", "$(profctl flags --cc gcc)");
}

Test(counted, edges_with_the_flags_for_clang_are_as_if_all_were_timed) {
    assert_as_if_all_were_timed("clang", "$(profctl flags --cc clang)");
}

Test(counted, what_is_unknown_stays_so_by_thread_by_interval_and_in_a_merged_tree) {
    build("gcc", "counted.c", "");
    must("profctl record --no-sample ./counted");
    assert_text(sql("SELECT calls, total_ns, self_ns FROM function_stats WHERE function = 'leaf'"), "1400000||");
    assert_text(sql("SELECT sum(i.calls), sum(i.total_ns) FROM function_intervals AS i WHERE function = 'leaf'"),
                "1400000|");
    assert_text(sql("SELECT t.calls, t.total_ns FROM thread_functions AS t JOIN function_stats USING (function_id)"
                    " WHERE function = 'leaf'"),
                "1400000|");
    assert_text(sql("SELECT (SELECT calls FROM thread_stats) = sum(calls) FROM function_stats"), "1");
    assert_text(must("profctl query tree leaf --format json | grep -o '\"calls\": *[a-z0-9]*' | tr -d ' '"),
                "\"calls\":null");
}

Test(counted, a_function_that_a_rule_names_stays_timed) {
    build("gcc", "counted.c", "");
    must("profctl record --no-sample --only only_here --only 'le?f' ./counted");
    assert_text(sql("SELECT function, calls, total_ns > 0 FROM function_stats WHERE function = 'only_here'"),
                "only_here|400000|1");
    assert_number(calls_of("leaf"), 1400000);
}

Test(counted, a_budget_that_is_no_percentage_is_wrong_usage) {
    assert_number(shell("profctl record --overhead 5 true").status, 2);
    assert_contains(shell("PROFD_OVERHEAD=much profctl record true").err, "PROFD_OVERHEAD cannot be 'much'");
}

Test(counted, a_call_in_a_region_is_that_regions) {
    static const char *const builds[] = {"gcc $(profctl flags --cc gcc)", "clang $(profctl flags --cc clang)",
                                         "gcc $(profctl flags)"};
    for (int run = 1; run <= (int)G_N_ELEMENTS(builds); run++) {
        must("%s -O2 \"$PROGRAMS/counted_regions.c\" && profctl record --overhead 0%% ./a.out", builds[run - 1]);
        assert_text(sql("SELECT estimated FROM function_stats WHERE run_id = %d AND function = 'leaf'", run), "1");
        assert_text(sql("SELECT caller, sum(calls) FROM call_edges WHERE run_id = %d AND callee = 'leaf' AND calls"
                        " GROUP BY 1 ORDER BY 1",
                        run),
                    "blue|300000\nred|200000\nwork|1000000");
    }
}

Test(counted, a_timed_call_from_a_cold_piece_adds_its_time_to_the_edge_that_has_the_calls) {
    must("gcc -O2 \"$PROGRAMS/cold_piece.c\" $(profctl flags --cc gcc) && nm a.out | grep -q host.cold");
    must("profctl record --overhead 0%% ./a.out");
    assert_text(sql("SELECT caller, line, calls, estimated FROM call_edges WHERE callee = 'host'"),
                "main|16|1000000|1");
    assert_text(calls_by_stack("main;host;rare"), "100");
}

/* To unwind up to main() for each call would take minutes. */
Test(counted, a_hidden_function_is_counted_without_a_search_for_its_caller) {
    must("gcc -O0 \"$PROGRAMS/deep_leaf.c\" $(profctl flags --cc gcc)");
    must("profctl record --no-sample --only main sh -c 'ulimit -t 20 && exec ./a.out'");
    assert_text(sql("SELECT function, calls FROM function_stats"), "main|1");
}

/* Without -g, nothing but the shim's own unwinding knows the caller. */
Test(counted, a_call_with_a_realigned_stack_has_its_counted_caller) {
    must("gcc -O2 -finstrument-functions \"$PROGRAMS/realigned.c\" && profctl record --overhead 0%% ./a.out");
    assert_text(sql("SELECT estimated FROM function_stats WHERE function = 'driver'"), "1");
    assert_text(sql("SELECT caller, sum(calls) FROM call_edges WHERE callee = 'aligned_array' AND calls GROUP BY 1"),
                "driver|10000");
}
