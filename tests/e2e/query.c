#include "tests/support/sandbox.h"

SANDBOXED(query);

static const char *csv(const char *question, const char *fields) {
    return must("profctl query %s --format csv >rows && sed 1d rows | cut -d, -f%s", question, fields);
}

/* Times are set by hand, so that each order differs from the others. */
static void record_nesting(void) {
    build("gcc", "cases/nesting.c", "");
    must("profctl record --no-sample --label first ./nesting");
    must("sqlite3 \"$PROFD_DB\" \"UPDATE functions SET total_ns = 9000000 - 1000 * calls, "
         "self_ns = CASE name WHEN 'middle' THEN 5000 ELSE calls END, self_estimated = (name = 'leaf')\"");
}

Test(query, top_functions_sorts_limits_and_marks_estimates) {
    record_nesting();
    assert_text(csv("top functions", "3"), "middle\nleaf\nouter\nmain");
    assert_text(csv("top functions --sort total", "3"), "main\nouter\nmiddle\nleaf");
    assert_text(csv("top functions --sort calls --limit 2", "3"), "leaf\nmiddle");
    Outcome table = shell("profctl query top functions --limit 2");
    assert_text(table.out, "  Total      Self  Calls  Function\n"
                           "8.90 ms   5.00 us    100  middle\n"
                           "7.99 ms  ~1.01 us   1010  leaf\n");
    assert_contains(table.err, "run 1: 2 of 4 functions shown; ~ is an estimate");
}

Test(query, json_is_what_sqlite3_gives_for_the_view) {
    record_nesting();
    static const char *const rows[][2] = {{"top functions --sort calls", "function_stats ORDER BY calls DESC"},
                                          {"stacks --sort calls --limit 2", "stack_stats ORDER BY calls DESC LIMIT 2"},
                                          {"runs", "runs"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_text(must("profctl query %s --format json | tr -d ' \\n'", rows[i][0]),
                    must("sqlite3 -json \"$PROFD_DB\" 'SELECT * FROM %s' | tr -d ' \\n'", rows[i][1]));
}

Test(query, a_run_is_the_latest_unless_an_id_or_label_names_it) {
    record_nesting();
    must("profctl record --no-sample --label again ./nesting && profctl record --label again ./nesting");
    assert_text(csv("stacks --limit 1", "1"), "3");
    assert_text(csv("stacks --limit 1 --run 2", "1"), "2");
    assert_text(csv("top functions --limit 1 --run first", "1"), "1");
    assert_text(csv("top functions --limit 1 --run again", "1"), "3");
    assert_text(csv("runs --limit 2", "1,2"), "2,again\n3,again");
    assert_number(shell("profctl query stacks --run 4").status, 1);
}

Test(query, a_copied_file_needs_no_daemon_and_no_program) {
    record_nesting();
    must("cp profd.db copy.db && rm profd.db* nesting");
    assert_text(csv("stacks --db copy.db --sort calls --limit 1", "3,4"), "\"main;outer;middle;leaf\",1000");
}

Test(query, a_running_program_shows_its_time_so_far_and_windows_divide_its_calls) {
    build("gcc", "usage/phases.c", LINKED);
    start_daemon("");
    int program = start("./phases");
    wait_until(g_file_test("waiting", G_FILE_TEST_EXISTS));
    assert_text(csv("top functions --sort calls", "3,7"), "early,3\nmain,1");
    assert_contains(shell("profctl query top functions").err, "still running");
    int64_t divide_ns = sql_integer("SELECT duration_ns FROM runs") + 1500000000;
    wait_until(sql_integer("SELECT total_ns FROM function_stats WHERE function = 'main'") > 2 * divide_ns);
    must("touch go");
    assert_number(finish(program), 0);
    const char *called = "--format csv | cut -d, -f3,7 | grep -E '^(early|late),[1-9]'";
    assert_text(must("profctl query top functions --until %ldns %s", divide_ns, called), "early,3");
    assert_text(must("profctl query top functions --since %ldns %s", divide_ns, called), "late,5");
    assert_text(csv("stacks --since 2000-01-01T00:00:00Z --sort calls --limit 1", "3,4"), "\"main;late\",5");
    assert_text(csv("top functions --since 1h", "3"), "");
}

Test(query, control_characters_and_formulas_stay_text) {
    build("gcc", "cases/nesting.c", "-g0");
    must("objcopy --redefine-sym 'leaf=+SUM(1,\"2\")' --redefine-sym 'middle=a\033[2J' nesting");
    Outcome recorded = shell("profctl record --no-sample --label '=1+1\n' ./nesting");
    assert_contains(recorded.err, "a\\x1b[2J\n");
    assert_text(csv("runs", "2"), "'=1+1\\x0a");
    assert_contains(csv("top functions", "3-"), "\"'+SUM(1,\"\"2\"\")\",nesting");
    assert_contains(must("profctl query top functions --format json"), "\"a\\u001B[2J\"");
}
