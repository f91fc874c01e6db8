#include "tests/support/daemon_steps.h"

SANDBOXED(filters);

static const char *stacks_with(const char *options) {
    must("profctl record %s -- ./nesting", options);
    return sql("SELECT stack, calls FROM stack_stats WHERE calls AND run_id = (SELECT max(id) FROM runs) ORDER BY 1");
}

Test(filters, hidden_functions_leave_their_callees_to_the_nearest_caller) {
    build("gcc", "cases/nesting.c", "");
    assert_text(stacks_with("--only leaf"), "leaf|1010");
    assert_text(sql("SELECT function FROM function_stats"), "leaf");
    assert_text(stacks_with("--skip 'mid*'"), "main|1\nmain;outer|10\nmain;outer;leaf|1010");
    assert_text(stacks_with("--under middle"), "middle|100\nmiddle;leaf|1000");
    assert_text(stacks_with("--only 'nesting.c:*' --skip cases/nesting.c:outer --skip other.c:leaf"),
                "main|1\nmain;leaf|10\nmain;middle|100\nmain;middle;leaf|1000");
    assert_text(sql("SELECT caller, sum(calls) FROM call_edges WHERE run_id = 2 AND callee = 'leaf' GROUP BY 1"),
                "outer|1010");
}

Test(filters, a_skipped_function_gives_its_time_to_its_caller_sampled_or_not) {
    build("gcc", "annotated/trees.c", "");
    must("profctl record --no-sample --skip nap --skip tiny ./trees");
    assert_text(sql("SELECT self_ns >= 20e6 FROM function_stats WHERE function = 'batch'"), "1");
    assert_text(sql("SELECT count(*) FROM call_parts WHERE function IN ('nap', 'tiny')"), "0");
    must("gcc -O2 -g $PROGRAMS/annotated/trees.c -o plain && profctl record --only batch ./plain");
    assert_text(sql("SELECT function, self_ns >= 15e6 FROM function_stats WHERE run_id = 2"), "batch|1");
}

Test(filters, a_rule_that_matches_nothing_is_warned_of) {
    build("gcc", "cases/nesting.c", "");
    const char *summary = shell("profctl record --only leaf --skip lefa ./nesting").err;
    assert_contains(summary, "lefa");
    assert_text(sql("SELECT action, pattern, matched FROM filter_rules"), "only|leaf|1\nskip|lefa|0");
}

Test(filters, a_file_of_rules_reads_the_same_however_it_was_saved) {
    build("gcc", "cases/nesting.c", "");
    static const char *const files[] = {"only *e*\\nskip middle\\n",
                                        "\\357\\273\\277# mine\\r\\n\\r\\n  --only='*e*'  \\r\\n--skip\\tmiddle # hot",
                                        "*e*\\r-middle\\r"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        must("printf -- \"%s\" >rules", files[i]);
        assert_text(stacks_with("--filter-file rules"), "outer|10\nouter;leaf|1010");
    }
    assert_contains(shell("printf 'leaf\\nomit main\\n' >rules; profctl record --filter-file rules true").err,
                    "rules, line 2: 'omit main' is no rule");
    assert_contains(shell("seq 9000 >rules; profctl record --filter-file rules true").err, "may have 16383 bytes");
    assert_contains(shell("profctl record --filter-file absent true").err, "cannot read absent");
}

Test(filters, counting_only_reads_no_clock_and_stores_no_time) {
    build("gcc", "annotated/no_clock.c", "");
    assert_number(shell("profctl record ./no_clock").status, 139);
    must("profctl record --count-only ./no_clock");
    assert_text(sql("SELECT function, calls, total_ns, self_ns, max_ns, estimated"
                    " FROM function_stats WHERE run_id = 2 ORDER BY 1"),
                "leaf|200000||||0\nmain|1||||0\nwork|1||||0");
    assert_text(sql("SELECT count(total_ns) FROM stack_stats WHERE run_id = 2"), "0");
    assert_text(sql("SELECT count(*) FROM call_log WHERE run_id = 2"), "0");
    assert_number(shell("profctl record --count-only --keep-all true").status, 2);
}

Test(filters, keep_all_keeps_every_call_of_the_chosen_functions) {
    build("gcc", "cases/nesting.c", "");
    stacks_with("--only leaf --only outer --keep-all");
    stacks_with("--keep-all middle");
    assert_text(
        sql("SELECT run_id, function, count(*) FROM call_log GROUP BY 1, 2 HAVING count(*) = 10 OR count(*) > 80"),
        "1|leaf|1010\n1|outer|10\n2|middle|100\n2|outer|10");
}

Test(filters, keep_all_counts_what_it_has_no_room_for) {
    build("gcc", "daemon/scripted.c", "");
    int daemon = start_daemon("");
    int program =
        start("profctl record --no-sample --keep-all=work ./scripted mark=ready await=go work=200000 mark=done 2>log");
    await_file("ready");
    pause_process(daemon);
    must("touch go");
    await_file("done");
    kill(daemon, SIGCONT);
    assert_number(finish(program), 0);
    assert_text(sql("SELECT dropped_calls + count(*), dropped_calls > 100000, dropped_events >= dropped_calls"
                    " FROM runs, call_log WHERE function = 'work'"),
                "200000|1|1");
}

Test(filters, a_restarted_daemon_keeps_the_rules_and_counts_no_bucket_twice) {
    build("gcc", "daemon/scripted.c", "");
    int daemon = start_daemon("");
    int program = start("profctl record --no-sample --only work ./scripted work=100 mark=ready await=go work=11 2>log");
    await_file("ready");
    must("profctl sync");
    kill(daemon, SIGKILL);
    finish(daemon);
    start_daemon("");
    must("touch go");
    assert_number(finish(program), 0);
    assert_text(sql("SELECT function, calls, (SELECT sum(calls) FROM latency_buckets),"
                    " (SELECT sum(calls) FROM thread_functions) FROM function_stats"),
                "work|111|111|111");
}
