#include "tests/support/daemon_steps.h"
#include "tests/support/query_steps.h"

SANDBOXED(blocks);

static const char *source;

static void record(const char *compiler, const char *name, const char *options) {
    source = name;
    must("cp $PROGRAMS/blocks/%s . && %s -O0 %s $(profctl flags --cc %s --blocks) -o program", name, compiler, name,
         compiler);
    must("profctl record --no-sample %s ./program", options);
}

static void assert_lines_as_marked(void) {
    const char *marked = must("grep -nE '// (\\[[a-z]+\\] )?[0-9]+$' %s | sed -E 's/:.* /|/'", source);
    const char *lines = must("grep -nE '// (\\[[a-z]+\\] )?[0-9]+$' %s | cut -d: -f1 | paste -sd,", source);
    assert_text(
        sql("SELECT line, count FROM line_counts WHERE file LIKE '%%/%s' AND line IN (%s) ORDER BY 1", source, lines),
        marked);
}

static const char *at(const char *mark, const char *select) {
    return sql("%s WHERE line = %s ORDER BY address", select, must("grep -nF '[%s]' %s | cut -d: -f1", mark, source));
}

#define LOOP "SELECT entries, iterations, zero_trips, min_trips, max_trips FROM loop_stats"
#define BRANCH "SELECT taken, not_taken FROM branch_counts"
#define CALL "SELECT callee, entered, returned FROM call_site_counts"

static void check_flow(const char *compiler) {
    record(compiler, "flow.c", "");
    assert_lines_as_marked();
    assert_text(at("plain", LOOP), "3|14|1|0|10");
    assert_text(at("search", LOOP), "4|13|0|1|6");
    assert_text(at("recursive", LOOP), "16|15|6|0|3");
    assert_text(at("spin", LOOP), "3|300000|0|100000|100000");
    assert_text(sql(LOOP " WHERE function = 'at_least_once'"), "2|6|0|1|5");
    assert_text(at("again", BRANCH), "4|2");
    assert_text(at("found", BRANCH), "3|10");
    assert_text(at("both", BRANCH), "7|3\n6|1");
    assert_text(at("varying", BRANCH), "3|1");
    assert_text(csv("targets judge --sort source", "10"), "2\n2\n2\n1\n0\n3");
    assert_text(csv("targets interpret --sort source", "5,10"), "goto,3\ngoto,0\ngoto,1");
    assert_text(at("jumping", CALL), "maybe_jump|3|2");
    assert_text(at("dying", CALL), "raise|1|0");
    assert_text(at("fork", CALL), "fork|1|2");
}

Test(blocks, gcc_counts_are_exact_under_threads_fork_longjmp_and_sigkill) { check_flow("gcc"); }
Test(blocks, clang_counts_are_exact_under_threads_fork_longjmp_and_sigkill) { check_flow("clang"); }

Test(blocks, an_inlined_function_keeps_its_last_line_and_an_else_if_counts_its_condition) {
    record("gcc", "inlined.c", "");
    assert_lines_as_marked();
    must("profctl delete 1");
    record("clang", "inlined.c", "");
    assert_lines_as_marked();
}

static void check_throwing(const char *compiler) {
    record(compiler, "throwing.cpp", "");
    assert_lines_as_marked();
    assert_text(at("rounds", LOOP), "1|9|0|9|9");
    assert_text(sql(CALL " WHERE callee = 'check(int)'"), "check(int)|9|6");
}

Test(blocks, gxx_counts_are_exact_under_exceptions) { check_throwing("g++"); }
Test(blocks, clangxx_counts_are_exact_under_exceptions) { check_throwing("clang++"); }

static void check_branches(const char *compiler) {
    record(compiler, "branches.c", "");
    const char *either = must("grep -nF '[either]' branches.c | cut -d: -f1");
    assert_text(sql("SELECT line, taken, not_taken FROM branch_counts WHERE line != %s ORDER BY line", either),
                must("grep -nE '// [0-9]+[|]' branches.c | sed -E 's/:.* /|/'"));
    assert_text(sql(BRANCH " WHERE line = %s ORDER BY address LIMIT 1", either), "4|2");
    assert_text(sql(LOOP " WHERE function IN ('count_up', 'count_down')"), "1|5|0|5|5\n1|5|0|5|5");
    assert_text(sql("SELECT sum(count) FROM target_counts WHERE to_line = %s",
                    must("grep -nF '[shared]' branches.c | cut -d: -f1")),
                "2");
}

Test(blocks, gcc_branches_are_taken_into_jumps_and_macros_and_an_endless_loop_has_no_test) { check_branches("gcc"); }
Test(blocks, clang_branches_are_taken_into_jumps_and_macros_and_an_endless_loop_has_no_test) {
    check_branches("clang");
}

static void check_shapes(const char *compiler) {
    record(compiler, "shapes.cpp", "");
    assert_lines_as_marked();
    assert_text(at("bare", "SELECT entries, iterations FROM loop_stats"), "2|7");
    assert_text(at("bare", BRANCH), "7|2");
    assert_text(at("range", BRANCH), "5|1");
    assert_text(at("either", BRANCH), "4|1\n3|1\n1|2");
}

Test(blocks, gxx_counts_range_loops_operands_and_a_loop_that_begins_a_function) { check_shapes("g++"); }
Test(blocks, clangxx_counts_range_loops_operands_and_a_loop_that_begins_a_function) { check_shapes("clang++"); }

Test(blocks, a_fortran_statement_is_not_counted_for_the_select_or_loop_that_it_ends) {
    record("gfortran", "cases.f90", "");
    assert_lines_as_marked();
    assert_text(at("inner", BRANCH), "28|10");
}

Test(blocks, filters_leave_out_the_counts_of_other_functions) {
    record("gcc", "flow.c", "--only repeat --only 'flow.c:ju*'");
    assert_text(sql("SELECT function FROM block_counts UNION SELECT function FROM function_line_counts"),
                "judge\nrepeat");
}

Test(blocks, every_subject_answers_in_every_format) {
    record("clang", "flow.c", "--trace-blocks");
    assert_text(csv("lines --limit 2", "3,5,6"), "spin,100,300003\nspin,101,300000");
    assert_text(csv("lines never --unexecuted", "5"), "12\n13\n14");
    assert_text(csv("blocks --match 'nev*'", "3,8"), "never,0");
    assert_text(csv("jumps repeat --limit 1", "12"), "14");
    assert_text(csv("branches judge", "8,9,12"), "7,3,70.0\n6,1,85.7");
    assert_text(csv("loops --limit 1", "3,7,8"), "spin,3,300000");
    assert_text(csv("cases judge --unexecuted", "7,8"), "case,7");
    assert_text(csv("call sites through", "8,9,10"), "maybe_jump,3,2");
    assert_text(csv("trace --limit 1 spin", "6"), "spin");
    assert_contains(must("profctl query loops repeat"), "14        3           1      0    10    17  flow.c  repeat");
    assert_contains(remarks("common values"), "clang has no callback for floating-point comparisons, so program has");
    must("gcc $PROGRAMS/values/choices.c $(profctl flags --blocks) -o choices && profctl record ./choices");
    assert_text(csv("indirect calls dispatch", "6,7"), "twice,18000\nsquare,9000");
    assert_contains(remarks("indirect calls"), "gcc has no callback for indirect calls");
    assert_contains(remarks("common values"), "gcc has no callback for divisions");
    must("gcc flow.c $(profctl flags) -o hooked && profctl record ./hooked");
    assert_refused("query loops", 1, "build the program with 'profctl flags --cc CC --blocks'");
}

Test(blocks, optimised_counts_add_up_at_every_block) {
    for (const char *const *compiler = (const char *[]){"gcc", "clang", NULL}; *compiler; compiler++) {
        must("%s -O2 /usr/share/doc/zlib1g-dev/examples/enough.c $(profctl flags --cc %s --blocks) -o enough",
             *compiler, *compiler);
        must("profctl record --no-sample ./enough 40 6 9");
    }
    assert_text(sql("SELECT DISTINCT run_id FROM block_counts WHERE count > 1000"), "1\n2");
    assert_text(sql("SELECT DISTINCT run_id FROM jump_counts WHERE count > 1000"), "1\n2");
    assert_text(sql("SELECT run_id, function, line, count, arrived FROM block_counts JOIN"
                    " (SELECT run_id, to_address AS address, sum(count) AS arrived FROM jump_counts GROUP BY 1, 2)"
                    " USING (run_id, address) WHERE count != arrived"),
                "");
    assert_text(sql("SELECT * FROM jump_counts WHERE kind = 'unwind'"), "");
}

Test(blocks, a_restarted_daemon_counts_nothing_twice) {
    must("printf '%%s\\n' '#include <unistd.h>' 'volatile int sink;' 'void work(int n) {' 'for (int i = 0; i < n; i++)'"
         " 'sink++;' '}' 'int main(void) { work(7); while (access(\"go\", F_OK)) usleep(1000); work(3); }' >waits.c");
    must("gcc waits.c $(profctl flags --blocks) -o waits");
    int daemon = start_daemon(""), program = start("./waits");
    wait_until(must("profctl sync") && sql_integer("SELECT total(count) FROM line_counts WHERE line = 5") == 7);
    kill_now(daemon);
    start_daemon("");
    must("touch go");
    assert_number(finish(program), 0);
    must("profctl sync");
    assert_text(sql("SELECT count FROM line_counts WHERE line IN (4, 5) ORDER BY line"), "12\n10");
    assert_text(sql(LOOP " WHERE function = 'work'"), "2|10|0|3|7");
}
