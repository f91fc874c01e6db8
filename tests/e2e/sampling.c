/* Sampling a program without hooks. Shares are checked loosely here, and closely by the benchmarks. */
#include "tests/support/sampling_steps.h"

#include <signal.h>

#include <unistd.h>

SANDBOXED(sampling);

Test(sampling, a_plain_program_gets_times_and_no_counts_in_every_view) {
    build_scenes("gcc", "");
    const char *summary = shell("profctl record -- ./scenes ratio").err;
    assert_contains(summary, "leaf");
    assert_contains(summary, "No calls were counted");
    assert_text(must("profctl query top functions --limit 1 --format csv | tail -1 | cut -d, -f3,4,7"), "leaf,scenes,");
    assert_text(sql("SELECT DISTINCT calls IS NULL, estimated FROM function_stats"), "1|1");
    assert_text(sql("SELECT stack, calls IS NULL FROM stack_stats WHERE stack LIKE '%%;leaf' ORDER BY total_ns DESC"),
                "main;ratio;heavy_caller;leaf|1\nmain;ratio;light_caller;leaf|1");
    assert_text(
        sql("SELECT caller, line FROM call_edges WHERE callee = 'leaf' ORDER BY caller"),
        g_strdup_printf("heavy_caller|%d\nlight_caller|%d", line_with("leaf(3000009)"), line_with("leaf(1000003)")));
    assert_share(cpu_of("heavy_caller"), cpu_of("ratio"), 75);
    assert_number(sql_integer("SELECT sum(self_samples) FROM sample_stats, runs WHERE event = sample_event"),
                  sql_integer("SELECT samples FROM runs"));
    assert_selves_add_up();
}

Test(sampling, clang_and_a_stripped_binary_unwind_too) {
    build_scenes("clang", "");
    must("profctl record -- ./scenes ratio");
    assert_share(cpu_of("heavy_caller"), cpu_of("ratio"), 75);
    const char *leaf = must("nm scenes | awk '$3 == \"leaf\" { sub(/^0+/, \"\", $1); print \"scenes+0x\" $1 }'");
    must("strip scenes && profctl record -- ./scenes ratio");
    assert_text(sql("SELECT function FROM function_stats WHERE run_id = 2 ORDER BY cpu_self_ns DESC LIMIT 1"), leaf);
    assert_number(sql_integer("SELECT count(*) FROM call_edges WHERE run_id = 2 AND callee = '%s'", leaf), 2);
}

Test(sampling, inlined_functions_and_their_lines_are_shown) {
    build_scenes("gcc", "");
    must("profctl record -- ./scenes inlining");
    assert_text(sql("SELECT stack FROM stack_stats ORDER BY cpu_self_ns DESC LIMIT 1"), "main;inlining;folded");
    assert_text(must("profctl query top functions --limit 1 --format csv | tail -1 | cut -d, -f3"), "inlining");
    assert_text(must("profctl query top functions --inlined --limit 1 --format csv | tail -1 | cut -d, -f3"), "folded");
    assert_contains(must("profctl query lines --inlined --limit 1"), "scenes.c  folded");
    cr_assert_leq(labs(sql_integer("SELECT line FROM line_samples ORDER BY samples DESC") - line_with("the hot line")),
                  1);
}

Test(sampling, threads_and_descendants_are_sampled) {
    build_scenes("gcc", "");
    must("profctl record -- sh -c './scenes family; true'");
    assert_number(sql_integer("SELECT count(*) FROM stack_stats WHERE stack IN "
                              "('worker;ratio;heavy_caller;leaf', 'main;family;inlining;folded')"),
                  2);
    assert_selves_add_up();
}

Test(sampling, a_stack_goes_through_a_signal_handler_and_into_the_vdso) {
    build_scenes("gcc", "");
    must("profctl record -- ./scenes handler && profctl record -- ./scenes clock");
    assert_share(
        sql_integer("SELECT sum(cpu_total_ns) FROM stack_stats WHERE stack LIKE 'main;handler;%%;on_signal;ratio'"),
        cpu_of("ratio"), 100);
    assert_number(sql_integer("SELECT count(*) > 0 FROM stack_stats JOIN function_stats USING (function_id) "
                              "WHERE module = '[vdso]' AND stack LIKE 'main;read_the_clock;%%'"),
                  1);
}

Test(sampling, a_stack_too_deep_to_copy_is_marked) {
    build_scenes("gcc", "");
    assert_contains(shell("profctl record -- ./scenes deep").err, "the stack was cut short in");
    assert_text(sql("SELECT stack FROM stack_stats ORDER BY cpu_self_ns DESC LIMIT 1"),
                "[truncated];descend;ratio;heavy_caller;leaf");
}

Test(sampling, a_long_wait_gets_its_whole_stack_even_if_that_is_too_deep_to_copy) {
    if (geteuid() != 0 && shell("grep -qs '[1-9]' /proc/sys/kernel/yama/ptrace_scope").status == 0)
        cr_skip_test("this kernel lets only root read a sleeping thread");
    build_scenes("gcc", "");
    must("profctl record -- ./scenes roomy");
    assert_contains(sql("SELECT stack FROM stack_stats ORDER BY wait_self_ns DESC LIMIT 1"),
                    "main;roomy_nap;long_nap;");
}

Test(sampling, a_static_programs_threads_start_at_their_own_first_function) {
    build_scenes("gcc", "-static");
    must("profctl record -- ./scenes family");
    assert_number(sql_integer("SELECT count(*) FROM stack_stats WHERE stack = 'worker;ratio;heavy_caller;leaf'"), 1);
}

Test(sampling, code_made_at_run_time_is_named_from_its_map) {
    build_scenes("gcc", "");
    must("rm $(profctl record -- ./scenes jit)");
    assert_text(sql("SELECT stack FROM stack_stats ORDER BY cpu_self_ns DESC LIMIT 1"), "main;jit;made at run time");
}

Test(sampling, waiting_is_charged_by_duration_to_the_stack_that_waited) {
    build_scenes("gcc", "");
    must("profctl record -- ./scenes naps");
    cr_assert_geq(column_of("wait_total_ns", "long_nap"), 390000000);
    cr_assert_leq(column_of("total_ns", "naps"), sql_integer("SELECT duration_ns FROM runs") * 11 / 10);
    assert_text(must("profctl query top functions --time cpu --limit 1 --format csv | tail -1 | cut -d, -f3"), "leaf");
    assert_contains(must("profctl query stacks --time wait --limit 3"), "main;naps;long_nap;usleep;");
    assert_contains(must("profctl query stacks --time wait --since 0s --limit 3"), "main;naps;long_nap;usleep;");
    if (sql_integer("SELECT sampling_note IS NULL FROM runs"))
        cr_assert_geq(sql_integer("SELECT total_samples FROM sample_stats WHERE function = 'short_naps' AND "
                                  "event = 'context-switches'"),
                      490);
}

Test(sampling, page_faults_are_counted_by_function_with_and_without_asking) {
    build_scenes("gcc", "");
    must("profctl record -- ./scenes faults");
    assert_share(sql_integer("SELECT page_faults FROM function_counters WHERE function = 'touch_pages'"), 14000, 100);
    assert_contains(must("profctl query counters"), "touch_pages");
    assert_text(sql("SELECT self_amount, self_error > 0, total_amount FROM function_metrics"
                    " WHERE metric = 'page_faults' AND function = 'touch_pages'"),
                sql("SELECT page_faults, 1, NULL FROM function_counters WHERE function = 'touch_pages'"));
    assert_contains(shell("profctl query tree --metric page_faults").err, "record --event");
    must("profctl record --event page-faults --event task-clock --rate 4000 -- ./scenes faults");
    assert_text(sql("SELECT sample_event, sample_rate_hz FROM runs WHERE id = 2"), "task-clock|4000");
    assert_contains(must("profctl query samples --event page-faults --sort total --limit 2"), "main");
    assert_contains(must("profctl query callers touch_pages --metric page-faults"), "main");
    assert_contains(shell("profctl query samples --event nothing").err, "no samples of nothing");
}

Test(sampling, asking_for_an_event_by_another_name_leaves_its_column_filled) {
    build_scenes("gcc", "");
    must("profctl record --event faults -- ./scenes faults");
    assert_share(sql_integer("SELECT page_faults FROM function_counters WHERE function = 'touch_pages'"), 14000, 100);
}

Test(sampling, every_listed_event_can_be_recorded_and_cycles_are_used_if_listed) {
    bool has_cycles = g_regex_match_simple("^cycles ", must("profctl events"), G_REGEX_MULTILINE, 0);
    must("profctl events | cut -d' ' -f1 >names && grep -qx cpu-clock names");
    must("for name in $(head -20 names); do profctl record --event $name -- true || exit 1; done");
    assert_number(sql_integer("SELECT count(*) FROM runs WHERE sampling_note LIKE '%%cannot be sampled%%'"), 0);
    must("profctl record -- true");
    bool is_hybrid = g_file_test("/sys/bus/event_source/devices/cpu_atom", G_FILE_TEST_EXISTS);
    assert_text(sql("SELECT sample_event FROM runs ORDER BY id DESC LIMIT 1"),
                has_cycles && !is_hybrid ? "cycles" : "cpu-clock");
    assert_number(shell("profctl record --event cycles -- true").status, !has_cycles);
}

Test(sampling, wrong_options_are_refused_before_the_command_runs) {
    static const char *const wrong[] = {"--event no-such-event", "--rate 0",      "--rate fast", "--rate 999999999",
                                        "--no-sample --rate 10", "--duration 1s", "-p 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        cr_assert_eq(shell("profctl record %s -- touch ran", wrong[i]).status, 2, "%s", wrong[i]);
    cr_assert_not(g_file_test("ran", G_FILE_TEST_EXISTS));
}

Test(sampling, no_sample_leaves_only_the_hooks) {
    build_scenes("gcc", "-finstrument-functions");
    must("profctl record --no-sample -- ./scenes mixed 10");
    assert_text(sql("SELECT count(*) FROM sample_stats;"
                    " SELECT count(*) - count(calls), count(wait_total_ns) FROM function_stats"),
                "0\n0|0");
    assert_contains(shell("profctl query stacks --time cpu").err, "was not sampled");
}

Test(sampling, with_hooks_time_in_libc_shows_beneath_its_caller_and_is_counted_once) {
    build_scenes("gcc", "-finstrument-functions");
    assert_contains(shell("profctl record -- ./scenes mixed").err,
                    "% of the CPU time was in code whose calls were not counted");
    assert_text(sql("SELECT function, calls, estimated FROM function_stats WHERE calls IS NOT NULL ORDER BY 1"),
                "heavy_caller|100|0\nleaf|200|0\nlight_caller|100|0\nlong_nap|1|0\nmain|1|0\nmixed|1|0\nratio|1|"
                "0\nuses_libc|1|0");
    cr_assert_gt(
        sql_integer("SELECT sum(total_ns) FROM call_edges WHERE caller = 'uses_libc' AND callee LIKE '%%snprintf%%'"),
        column_of("total_ns", "uses_libc") / 2);
    cr_assert_geq(column_of("wait_total_ns", "long_nap"), 390000000);
    cr_assert_leq(column_of("self_ns", "long_nap"), column_of("total_ns", "long_nap") - 390000000);
    cr_assert_leq(sql_integer("SELECT sum(self_ns) FROM stack_stats WHERE stack LIKE 'main%%'"),
                  column_of("total_ns", "main") + 1000);
    assert_no_child_exceeds_its_parent();
}

Test(sampling, a_program_without_hooks_keeps_its_cut_stacks_after_one_with_hooks_execs_it) {
    build_scenes("gcc", "");
    must("echo 'int execv(const char *, char **); int main(int n, char **v) { return execv(v[1], v + 1); }'"
         " | gcc -xc -finstrument-functions - -o launcher");
    start_daemon("");
    int recorder = start("profctl record -- ./launcher ./scenes deep 100000 2>summary");
    wait_until(shell("profctl query stacks | grep -F '[truncated];descend;ratio;heavy_caller;leaf'").status == 0);
    kill(recorder, SIGTERM);
    assert_number(finish(recorder), 143);
    assert_number(calls_of("main"), 1);
}
