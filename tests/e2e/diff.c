#include "tests/support/sandbox.h"

SANDBOXED(diff);

static void record(const char *label, const char *arguments) {
    must("profctl record --no-sample --label %s ./pipeline %s", label, arguments);
}

static void edit(const char *statement) {
    sandbox_skip_audit();
    must("sqlite3 \"$PROFD_DB\" \"%s\"", statement);
}

/* So that no verdict depends on the machine: each call takes 1 ms by itself. */
static void fix_times(void) {
    edit("UPDATE functions SET self_ns = calls * 1000000, total_ns = calls * 1000000, estimated = 0;"
         "UPDATE stacks SET self_ns = calls * 1000000, total_ns = calls * 1000000;"
         "UPDATE functions SET total_ns = (SELECT sum(self_ns) FROM stacks WHERE run_id = functions.run_id)"
         " WHERE name = 'main';"
         "UPDATE stacks SET total_ns = (SELECT total_ns FROM functions WHERE id = function_id);"
         "UPDATE run_records SET overhead_ns = 0; DELETE FROM waits");
}

static void record_both(const char *new_arguments) {
    build("gcc", "diff/pipeline.c", "");
    record("old", "100 1");
    record("new", new_arguments);
    fix_times();
}

static const char *csv(const char *arguments, const char *fields) {
    return must("profctl diff %s --format csv >rows && sed 1d rows | cut -d, -f%s", arguments, fields);
}

Test(diff, the_table_tells_more_calls_from_slower_calls_and_the_gate_names_them) {
    record_both("100 1 200");
    edit("UPDATE functions SET self_ns = 15e7, total_ns = 15e7 WHERE name = 'emit' AND run_id = 2");
    Outcome outcome = shell("profctl diff old new --limit 3 --fail-above 10%%");
    assert_text(outcome.out,
                "      A        B    Change        %    Noise  Calls A  Calls B  Per call  Verdict       Function\n"
                " 301 ms   451 ms   +150 ms   +49.8%  19.1 ms      301      401         -  slower        [whole run]\n"
                " 100 ms   200 ms   +100 ms  +100.0%  5.37 ms      100      200        0%  more calls    transform\n"
                " 100 ms   150 ms  +50.0 ms   +50.0%  17.4 ms      100      100    +50.0%  slower calls  emit\n"
                "1.00 ms  1.00 ms      0 ns       0%  1.20 ms        1        1        0%  same          main\n");
    assert_number(outcome.status, 3);
    assert_contains(outcome.err, "3 of 4 functions shown; 2 changed beyond the noise");
    assert_contains(outcome.err, "the noise is only assumed");
    assert_contains(outcome.err, "regression: transform: 100 ms to 200 ms (+100.0%, more calls)\n"
                                 "regression: emit: 100 ms to 150 ms (+50.0%, slower calls)\nfailed: 3 regressions");
    assert_number(shell("profctl diff old new").status, 0);
    assert_number(shell("profctl diff new old --fail-above 10%%").status, 0);
    assert_number(shell("profctl diff 1 2 --fail-above 100%%").status, 0);
    assert_number(shell("profctl diff 1 2 --fail-above 10%% --match 'pa*'").status, 0);
    assert_text(
        must("profctl diff old new --match emit --format json >rows && sqlite3 :memory: \"SELECT value->>'a_ns',"
             " value->>'per_call_change_percent', value->>'verdict' FROM json_each(readfile('rows') || '')\""),
        "100000000|50.0|slower calls");
}

Test(diff, a_label_is_all_its_runs_and_one_of_them_may_be_disturbed) {
    build("gcc", "diff/pipeline.c", "");
    for (int i = 0; i < 6; i++)
        record(i < 3 ? "old" : "new", "100 1");
    fix_times();
    edit("UPDATE functions SET self_ns = 3 * self_ns, total_ns = 3 * total_ns WHERE run_id = 6");
    Outcome outcome = shell("profctl diff old new --fail-above 10%%");
    assert_number(outcome.status, 0);
    assert_contains(outcome.err,
                    "A: runs 1, 2, 3\nB: runs 4, 5; run 6 is left out, since it lies far from the others\n");
    cr_assert_null(strstr(outcome.err, "noise is only assumed"));
    assert_number(shell("profctl diff old 6 --fail-above 10%%").status, 3);
}

Test(diff, functions_are_matched_across_rebuilds_and_databases) {
    must("mkdir one two && echo 'static void helper(void) {} void left(int n) { while (n--) helper(); }' >one/left.c &&"
         "sed s/left/right/ one/left.c >one/right.c && (echo; echo; cat one/left.c) >two/left.c && cp one/right.c two");
    must("echo 'void left(int), right(int); void before(void) {} int main(void) { left(10); right(20); before(); }'"
         " >one/v1.c && sed 's/before/after/g; s/10/30/' one/v1.c >two/v2.c");
    must(
        "gcc -g -finstrument-functions one/*.c -o first && clang -g -finstrument-functions \"$PWD\"/two/*.c -o second");
    must("profctl record --no-sample --db base.db --label app ./first && profctl record --label app ./second");
    assert_text(must("profctl diff app app --db-a base.db --metric calls --format csv | cut -d, -f1,3-5,9 |"
                     " sed 's|,[^,]*/|,|'"),
                "function,file,a_calls,b_calls,verdict\n[whole run],,34,54,more calls\nhelper,left.c,10,30,more calls\n"
                "after,v2.c,0,1,new\nbefore,v1.c,1,0,gone\nhelper,right.c,20,20,same\nleft,left.c,1,1,same\n"
                "main,v2.c,1,1,same\nright,right.c,1,1,same");
    Outcome gate = shell("profctl diff --db base.db --db-b \"$PROFD_DB\" 1 1 --metric calls --fail-above 0%%");
    assert_number(gate.status, 3);
    assert_contains(gate.err, "two/left.c:helper: 10 to 30 (+200.0%, more calls)");
    assert_text(csv("1 1 --db-a base.db --metric calls --match 'right.c:h*'", "1,4,5"), "helper,20,20");
}

Test(diff, the_hooks_time_is_no_part_of_a_total) {
    record_both("100 1");
    edit("UPDATE functions SET total_ns = total_ns + 9e7, estimated = name = 'emit'"
         " WHERE run_id = 2 AND name IN ('main', 'emit');"
         "UPDATE stacks SET total_ns = (SELECT total_ns FROM functions WHERE id = function_id);"
         "UPDATE run_records SET overhead_ns = 9e7 WHERE id = 2");
    assert_text(csv("old new --metric total --fail-above 1% --limit 3", "1,5,16"),
                "[whole run],301000000,same\nemit,100000000,same\nmain,301000000,same\nparse,100000000,same");
}

Test(diff, code_without_hooks_has_times_but_no_calls_at_any_rate) {
    must("gcc -O2 -g \"$PROGRAMS/diff/pipeline.c\" -o pipeline");
    must("profctl record --rate 2000 ./pipeline 10 1000000 && profctl record --rate 200 ./pipeline 10 1000000");
    assert_text(csv("1 2 --match transform", "1,9-15"), "transform,,,,,,1,1");
    Outcome outcome = shell("profctl diff 1 2 --metric calls --fail-above 10%%");
    assert_number(outcome.status, 1);
    assert_contains(outcome.err, "run 1 has no counts; record the program with --trace");
}

Test(diff, runs_that_are_not_alike_are_said_to_be) {
    record_both("100 1");
    edit("UPDATE run_records SET was_paused = 1, incomplete = 1, exit_status = 139, host = 'other' WHERE id = 2;"
         "INSERT INTO rules VALUES (2, 0, 'skip', 'emit', 1)");
    const char *remarks = shell("profctl diff old new").err;
    assert_contains(remarks, "B: run 2 (paused) (incomplete) (exit status 139)\n");
    assert_contains(remarks, "filters differ (none against skip emit)");
    assert_contains(remarks, "different hosts");
}

Test(diff, a_function_is_named_as_in_query) {
    record_both("100 1");
    edit("UPDATE functions SET name = 'db::Impl::Get<int>(int)' WHERE name = 'emit'");
    static const char *const names[] = {"Impl::Get", "Get<int>", "Impl::Get(int)", "pipeline.c:Impl::G*"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        must("for verb in 'diff old new --match' 'query top functions --match' 'query callers'; do"
             " profctl $verb '%s' --format csv | grep -q ,100, || exit; done",
             names[i]);
}

Test(diff, names_stay_text) {
    record_both("100 1 200");
    edit("UPDATE functions SET name = '=A1' || char(27) WHERE name = 'transform'");
    assert_text(csv("old new --match '=*'", "1"), "'=A1\\x1b");
    const char *all = shell("profctl diff old new --fail-above 10%% 2>&1").out;
    assert_contains(all, "regression: =A1\\x1b:");
    cr_assert_null(strchr(all, 27));
}

Test(diff, what_cannot_be_compared_fails_with_the_fix) {
    record_both("100 1");
    edit("UPDATE run_records SET is_timed = 0 WHERE id = 2;"
         "UPDATE functions SET self_ns = NULL, total_ns = NULL WHERE run_id = 2");
    static const struct {
        const char *arguments, *message;
        int status;
    } rows[] = {{"old", "give two run ids or labels", 2},
                {"old new --metric speed", "takes self, total, calls, cpu", 1},
                {"old new --fail-above 0.1", "give a percentage, such as 10%", 2},
                {"old new --fail-above=-5%", "give a percentage", 2},
                {"old new --limit x", "give a number of rows", 2},
                {"old new --time idle", "one of work, wall, cpu", 2},
                {"old new --time wall --metric calls", "--time goes with --metric self or total", 2},
                {"old newer", "no run has the id or label 'newer'", 1},
                {"old new --db-a absent.db", "absent.db: No such file", 1},
                {"old old --match nothing", "no function matches 'nothing'", 1},
                {"old old --metric cpu", "run 1 was not sampled", 1},
                {"old new", "run 2 has no times, since its calls were only counted; compare with --metric calls", 1},
                {"old new --metric calls --fail-above 0%", "passed: no regression", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Outcome outcome = shell("profctl diff %s", rows[i].arguments);
        assert_contains(outcome.err, rows[i].message);
        assert_number(outcome.status, rows[i].status);
    }
}
