#include "tests/support/query_steps.h"

SANDBOXED(feedback);

#define SKEWED "\"$PROGRAMS/export/skewed.c\""
#define EXPORT "profctl export --format llvm-sample"

static void record_counts(const char *compiler) {
    must("%s " SKEWED " $(profctl flags --cc %s --blocks) -o skewed && profctl record ./skewed", compiler, compiler);
}

Test(feedback, counts_from_either_compiler_become_clangs_weights) {
    static const char *const compilers[] = {"gcc", "clang"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        record_counts(compilers[i]);
        must(EXPORT " -o counts.prof");
        assert_text(
            must("llvm-profdata merge --sample --text counts.prof -o - | grep -A6 ^step:"),
            "step:5000:1000\n 0: 1000\n 1: 1000\n 2: 900 often:900\n 4: 100\n 5: 1000 often:750 seldom:250\n 6: 1000");
        assert_contains(must("cat counts.prof"), "\nnever:0:0\n 0: 0\n");
        const char *code = must("clang -O2 -Werror -S -emit-llvm -fprofile-sample-use=counts.prof " SKEWED " -o -");
        bool adds_one = strstr(code, "\"function_entry_count\", i64 1001}"); /* clang 14 does, and 23 does not */
        assert_contains(code,
                        adds_one ? "\"branch_weights\", i32 101, i32 901}" : "\"branch_weights\", i32 100, i32 900}");
        cr_assert(adds_one || strstr(code, "\"function_entry_count\", i64 1000}"), "%s", code);
        assert_contains(code, "\"branch_weights\", i32 750, i32 250}");
    }
}

Test(feedback, samples_serve_where_there_are_no_counts) {
    must("clang -O2 -g " SKEWED " -o skewed && profctl record ./skewed 40000000");
    assert_contains(must(EXPORT " -o samples.prof 2>&1"), "has no line counts");
    const char *samples = sql("SELECT sum(samples) FROM line_samples WHERE function = 'step' AND line");
    assert_text(must("llvm-profdata show --sample --function=step samples.prof | sed -n 's/^Function: step: "
                     "\\([0-9]*\\),.*/\\1/p'"),
                samples);
    assert_contains(
        must("clang -O2 -c -fprofile-sample-use=samples.prof -Rpass-analysis=sample-profile " SKEWED " 2>&1"),
        "samples from profile");
}

Test(feedback, names_are_the_linkers_and_those_that_repeat_are_merged) {
    must("echo 'static int twin(int n) {\n return n + 1; }\nint other() { return twin(1) + twin(2); }' >other.cpp");
    must("echo 'int other();\n\nstatic int twin(int n) {\n return n; }\n"
         "int main() { return twin(other()) - 5; }' >main.cpp");
    must("clang++ main.cpp other.cpp $(profctl flags --cc clang++ --blocks) && profctl record ./a.out");
    assert_text(
        must(EXPORT),
        "_Z5otherv:1:1\n 0: 1 _ZL4twini:2\n_ZL4twini:6:3\n 0: 3\n 1: 3\nmain:1:1\n 0: 1 _Z5otherv:1 _ZL4twini:1");
}

Test(feedback, a_name_that_the_format_cannot_hold_is_left_out) {
    record_counts("gcc");
    edit_database("UPDATE functions SET name = 'x' || char(10) || ' 1: 2' WHERE name = 'often';"
                  "UPDATE functions SET name = '[seldom]' WHERE name = 'seldom'");
    assert_text(
        must(EXPORT " -o counts.prof && llvm-profdata show --sample counts.prof | grep ^Function | cut -d: -f2 | sort"),
        " main\n never\n step");
}

Test(feedback, a_run_without_lines_is_refused) {
    must("gcc " SKEWED " -o skewed && profctl record ./skewed");
    edit_database("DELETE FROM sampled_lines");
    assert_refused("export --format llvm-sample", 1, "profctl flags --blocks");
    assert_refused("export --format llvm-sample --since 1s", 2, "whole run");
}
