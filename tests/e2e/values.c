#include "tests/support/sandbox.h"

SANDBOXED(values);

static void record_choices(const char *compiler, const char *options) {
    must("%s -O0 $PROGRAMS/values/choices.c $(profctl flags --cc %s --blocks) -o choices", compiler, compiler);
    must("profctl record --no-sample %s ./choices", options);
}

#define CASES "SELECT kind, value, count FROM case_counts WHERE function = 'choose' ORDER BY 1, 2"
#define TARGETS "SELECT target, count, complete FROM indirect_calls WHERE function = 'dispatch' ORDER BY 2 DESC"
#define COMMON(where) "SELECT value, count, total, exact FROM common_values WHERE " where " ORDER BY 2 DESC, 1"

Test(values, clang_gives_cases_targets_divisors_and_compared_values) {
    record_choices("clang", "");
    assert_text(sql(CASES), "case|-1|3000\ncase|0|6000\ncase|5|9000\ncase|9|0\ndefault||12000");
    assert_text(sql(TARGETS), "twice|18000|1\nsquare|9000|1\nabs|3000|1");
    assert_text(sql(COMMON("kind = 'divisor' AND function = 'divide'") " LIMIT 1"), "7|22500|30000|0");
    assert_text(sql(COMMON("function = 'compare'")),
                "-1|6000|30000|1\n0|6000|30000|1\n1|6000|30000|1\n2|6000|30000|1\n3|6000|30000|1");
    assert_text(
        sql("SELECT max(count) FROM (SELECT count(*) AS count FROM common_values GROUP BY address, kind, name)"), "16");
}

Test(values, gcc_gives_reals_too_and_targets_from_the_hooks) {
    record_choices("gcc", "");
    assert_text(sql(CASES), "between|7|3000\ncase|-1|3000\ncase|0|6000\ncase|5|9000\ncase|9|0\ndefault||9000");
    assert_text(sql(TARGETS), "twice|18000|0\nsquare|9000|0");
    assert_text(sql(COMMON("function = 'compare' AND kind = 'left'")), "0.5|22500|30000|1\n2.0|7500|30000|1");
}

Test(values, a_named_value_has_its_commonest_and_its_zeros_and_ones) {
    must("gcc -O2 $PROGRAMS/values/choices.c $(profctl flags) -o choices && profctl record --no-sample ./choices");
    assert_text(sql(COMMON("name = 'scale'")), "0|15000|30000|1\n1|9000|30000|1\n2.5|6000|30000|1");
    assert_text(sql(COMMON("name = 'huge'")), "9007199254740993|3|3|1");
    assert_text(sql("SELECT count, zeros, ones FROM value_stats WHERE name = 'scale'"), "30000|15000|9000");
}

Test(values, a_trace_has_the_last_blocks_of_each_thread_and_filters_apply) {
    record_choices("clang", "--trace-blocks");
    assert_text(sql("SELECT count(*), max(step) - min(step) FROM block_trace GROUP BY pid, tid"),
                "65536|65535\n65536|65535\n65536|65535");
    assert_text(sql("SELECT function FROM block_trace WHERE pid = (SELECT max(pid) FROM block_trace)"
                    " ORDER BY step DESC LIMIT 1"),
                "work");
    must("profctl record --no-sample --trace-blocks --only dispatch ./choices");
    assert_text(sql("SELECT DISTINCT function FROM block_trace WHERE run_id = 2 UNION SELECT function FROM case_counts"
                    " WHERE run_id = 2 UNION SELECT function FROM common_values WHERE run_id = 2 AND name IS NULL"),
                "dispatch");
}
