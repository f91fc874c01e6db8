/* The hooks that gcc places after inlining. */
#include "tests/support/case.h"

SANDBOXED(bare_hooks);

#define BARE "-mfentry -minstrument-return=call"

Test(bare_hooks, keep_every_argument_and_result_even_in_tail_calls) {
    must("gcc -O2 $PROGRAMS/registers.c $(profctl flags --cc gcc) -foptimize-sibling-calls -o registers");
    assert_contains(must("objdump -d registers | grep -A1 'call.*__return__'"), "jmp    *%r1");
    must("profctl record ./registers && PROFD_CLOCK=monotonic profctl record --no-sample ./registers");
    must("profctl record --count-only ./registers && profctl record --paused ./registers");
    assert_text(sql("SELECT run_id, count(*), min(calls), max(calls) FROM function_stats"
                    " WHERE function IN ('integers', 'reals', 'extended', 'pair', 'tail', 'variadic')"
                    " OR function GLOB 'nested*' GROUP BY 1 HAVING count(calls)"),
                "1|7|102400|102400\n2|7|102400|102400\n3|7|102400|102400");
    assert_text(
        sql("SELECT DISTINCT stack FROM stack_stats WHERE calls AND (stack GLOB '*variadic' OR stack GLOB '*nested*')"
            " ORDER BY 1"),
        "main;first;second;third;try_all;nested\nmain;first;second;third;try_all;variadic");
}

Test(bare_hooks, with_pg_there_is_no_gmon_out_unless_the_program_is_for_gprof) {
    g_unsetenv("GMON_OUT_PREFIX"); /* which Criterion sets */
    must("gcc -O2 -fno-inline -pg " BARE " $PROGRAMS/workloads/calls.c " LINKED " && profctl record ./a.out 400");
    assert_number(calls_of("leaf"), 200);
    cr_assert_not(g_file_test("gmon.out", G_FILE_TEST_EXISTS));
    must("gcc -O2 -pg -mfentry $PROGRAMS/workloads/calls.c && profctl record ./a.out 400");
    assert_contains(must("gprof -bp a.out | grep leaf"), " 200 ");
}

Test(bare_hooks, counts_hold_however_the_program_is_linked) {
    static const char *const builds[] = {"-O0", "-O3 -flto", "-static", "-fno-pie -no-pie -fcf-protection",
                                         "-fno-asynchronous-unwind-tables"};
    start_daemon("");
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        must("gcc -O2 $PROGRAMS/workloads/calls.c %s $(profctl flags --cc gcc) && profctl record ./a.out 400000",
             builds[i]);
        assert_text(sql("SELECT stack, calls FROM stack_stats WHERE run_id = %zu AND calls ORDER BY 1", i + 1),
                    "main|1\nmain;mid|100000\nmain;mid;leaf|200000\nmain;mid;other|100000");
    }
}

Test(bare_hooks, estimated_times_add_up_and_no_child_exceeds_its_parent) {
    must("gcc -O2 $PROGRAMS/workloads/fan.c $(profctl flags --cc gcc) -o fan && profctl record ./fan 30000000 2 3");
    assert_number(sql_integer("SELECT sum(calls) FROM function_stats"), 60000003);
    cr_assert_gt(sql_integer("SELECT sum(estimated) FROM function_stats WHERE calls"), 20);
    assert_text(sql("SELECT p.stack FROM stack_stats AS p JOIN stack_stats AS c ON c.parent_id = p.stack_id"
                    " GROUP BY p.stack_id HAVING sum(c.total_ns) + p.self_ns > p.total_ns"),
                "");
    assert_text(sql("SELECT round((sum(self_ns) + (SELECT overhead_ns FROM runs)) * 1.0 /"
                    " (SELECT sum(total_ns) FROM thread_stats), 2) FROM function_stats"),
                "1.0");
}

Test(bare_hooks, thousands_of_tiny_calls_are_all_timed) {
    must("gcc -O2 $PROGRAMS/workloads/calls.c $(profctl flags --cc gcc) && profctl record --no-sample ./a.out 50000");
    assert_text(sql("SELECT sum(calls), sum(estimated) FROM function_stats"), "50001|0");
}
