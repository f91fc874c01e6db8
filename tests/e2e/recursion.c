/* Stacks through recursion: hooks, samples and imports cut the same repeats, and nothing else. */
#include "tests/support/sandbox.h"

SANDBOXED(recursion);

#define WORK_STACKS "SELECT stack FROM stack_stats WHERE stack LIKE '%%;work'"
/* A function's total is that of the stacks in which it first appears, also in its waiting. */
#define TOTALS_THAT_DIFFER                                                               \
    "SELECT function FROM function_stats AS f JOIN stack_stats AS s USING (function_id)" \
    " WHERE instr(';' || stack, ';' || function || ';') = 0 GROUP BY function_id"        \
    " HAVING abs(f.total_ns - sum(s.total_ns)) > 20000 OR abs(f.wait_total_ns - sum(s.wait_total_ns)) > 20000"
#define STACKS_SHORTER_THAN_THEIR_PARTS                   \
    "SELECT stack FROM stack_stats AS s WHERE total_ns <" \
    " self_ns + (SELECT total(total_ns) FROM stack_stats WHERE parent_id = s.stack_id)"

static void assert_script_holds_the_work(void) {
    must("profctl record -- ./reentered");
    assert_text(sql(WORK_STACKS), "main;call;script;call;work");
    assert_text(sql(TOTALS_THAT_DIFFER), "");
    assert_text(sql("SELECT DISTINCT stack FROM stack_stats WHERE stack LIKE '%%nanosleep' AND wait_self_ns > 25e6"
                    " AND stack NOT LIKE 'main;call;script;call;work;%%'"),
                "");
    assert_text(sql("SELECT total_ns IS NULL FROM call_edges WHERE caller = 'script' AND callee = 'call'"), "1");
    assert_text(must("profctl query callers call | awk '/script/ { print $1 }'"), "-");
    assert_text(must("profctl query tree script --depth 3 --format csv | grep -o 'script;call;work'"),
                "script;call;work");
}

Test(recursion, hooks_keep_the_function_between_two_calls_of_another) {
    build("gcc", "stacks/reentered.c", "");
    assert_script_holds_the_work();
}

Test(recursion, samples_keep_the_function_between_two_calls_of_another) {
    build("gcc", "stacks/reentered.c", "-fno-instrument-functions -fno-ipa-cp -fno-partial-inlining");
    assert_script_holds_the_work();
}

Test(recursion, a_hidden_function_between_two_calls_leaves_a_plain_repeat) {
    build("gcc", "stacks/reentered.c", "");
    must("profctl record --no-sample --skip script -- ./reentered");
    assert_text(sql("SELECT stack, calls FROM stack_stats ORDER BY 1"), "main|1\nmain;call|11\nmain;call;work|10");
    assert_text(sql(TOTALS_THAT_DIFFER), "");
    assert_text(sql(STACKS_SHORTER_THAN_THEIR_PARTS), "");
}

Test(recursion, the_shim_and_an_import_cut_random_stacks_alike) {
    build("gcc", "stacks/random_calls.c", "");
    for (int seed = 1; seed <= 3; seed++) {
        must("rm -f \"$PROFD_DB\"* && profctl record --no-sample -- ./random_calls %d >true_stacks", seed);
        assert_text(sql(TOTALS_THAT_DIFFER), "");
        assert_text(sql(STACKS_SHORTER_THAN_THEIR_PARTS), "");
        const char *counted = sql("SELECT stack, calls FROM stack_stats ORDER BY 1");
        must("profctl import true_stacks");
        assert_text(sql("SELECT stack, self_amount FROM stack_amounts ORDER BY 1"), counted);
    }
}

Test(recursion, a_kept_call_has_no_edge_that_did_not_occur) {
    build("gcc", "stacks/reentered.c", "");
    must("profctl record --no-sample -- ./reentered");
    assert_text(sql("SELECT function, calls FROM call_parts"
                    " WHERE call_id = (SELECT id FROM call_log WHERE function = 'main') ORDER BY part"),
                "main|1\ncall|1\nscript|1\ncall|10\nwork|10");
}
