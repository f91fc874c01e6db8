#include "tests/support/query_steps.h"

SANDBOXED(query);

/* Times are set by hand, so that each order differs from the others. */
static void record_nesting(void) {
    sandbox_skip_audit();
    build("gcc", "cases/nesting.c", "");
    must("profctl record --no-sample --label first ./nesting");
    must("sqlite3 \"$PROFD_DB\" \"UPDATE functions SET total_ns = 9000000 - 1000 * calls, "
         "self_ns = CASE name WHEN 'middle' THEN 5000 ELSE calls END, self_estimated = (name = 'leaf');"
         " UPDATE stacks SET total_ns = 10000000 WHERE parent_id = 0\"");
    sandbox_skip_audit();
}

Test(query, top_functions_sorts_limits_and_marks_estimates) {
    record_nesting();
    assert_text(csv("top functions", "3"), "middle\nleaf\nouter\nmain");
    assert_text(csv("top functions --sort total", "3"), "main\nouter\nmiddle\nleaf");
    assert_text(csv("top functions --sort calls --limit 2", "3"), "leaf\nmiddle");
    Outcome table = shell("profctl query top functions --limit 2");
    assert_text(table.out, "  Total  Total%      Self  Self%  Calls  Function\n"
                           "8.90 ms   89.0%   5.00 us   0.1%    100  middle\n"
                           "7.99 ms   79.9%  ~1.01 us  <0.1%   1010  leaf\n");
    assert_contains(table.err, "run 1: 2 of 4 functions shown; 100% is 10.0 ms of wall time; ~ is an estimate");
}

Test(query, json_is_what_sqlite3_gives_for_the_view_with_idle_time_and_shares) {
    record_nesting();
    static const char *const rows[][2] = {{"top functions --sort calls", "function_stats ORDER BY calls DESC"},
                                          {"stacks --sort calls --limit 2", "stack_stats ORDER BY calls DESC LIMIT 2"},
                                          {"runs", "runs"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_text(
            must("profctl query %s --format json | sed 's/, \"idle_total_ns.*, \"self_share[^}]*//' | tr -d ' \\n'",
                 rows[i][0]),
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
    start_daemon("--rate 0");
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
    assert_text(must("profctl query tree --until %ldns --format csv | cut -d, -f3,5 | sed 1d", divide_ns),
                "main,1\nearly,3");
    assert_text(must("profctl query callees main --since %ldns --format csv | cut -d, -f3,6 | sed 1d", divide_ns),
                "late,5");
    assert_text(
        must("profctl query threads -p %d --until %ldns --format csv | cut -d, -f6 | sed 1d", program, divide_ns), "4");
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

static void record_two_files(void) {
    build("gcc", "names/lines.c", "\"$PROGRAMS/names/other_file.c\"");
    must("profctl record --no-sample ./lines");
}

Test(query, callers_and_callees_come_with_their_call_sites) {
    record_two_files();
    assert_text(sorted_csv("callers helper", "2,5,6"), "folded_in,12,1\nin_other_file,8,5\nmain,16,1");
    assert_text(sorted_csv("callees main", "3,5,6"), "folded_in,17,1\nhelper,16,1\nin_other_file,18,1");
    assert_text(csv("callers helper --match 'in_*'", "2"), "in_other_file");
    edit_database("UPDATE edges SET total_ns = 1000 * line; UPDATE stacks SET total_ns = 32000 WHERE parent_id = 0");
    assert_text(must("profctl query callers other_file.c:helper"),
                "  Total  Total%  Per call  Calls  Call site       Caller\n"
                "8.00 us   25.0%   1.60 us      5  other_file.c:8  in_other_file");
    assert_text(csv("callers helper", "2"), "main\nfolded_in\nin_other_file");
    assert_text(csv("callers helper --sort calls --limit 1", "2"), "in_other_file");
    assert_contains(remarks("callers helper"), "'helper' names 2 functions");
    assert_contains(must("profctl query callers main"), "[no caller]");
}

Test(query, a_cpp_name_needs_no_namespace_template_arguments_or_parameters) {
    build("g++", "names/overloads.cpp", "");
    must("profctl record --no-sample ./overloads");
    static const char *const both[] = {"scale", "shapes::scale", "overloads.cpp:shapes::scale", "overloads.cpp:scale"};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        assert_text(must("profctl query callers %s --sort calls --format csv | sed 1d | cut -d, -f3,6", both[i]),
                    "shapes::scale(double),1\nshapes::scale(double),1\nshapes::scale(int),1");
    assert_text(csv("callers 'scale( int )'", "3"), "shapes::scale(int)");
    static const char *const areas[] = {"area", "Square::area", "Square<int>::area", "area() const", "area()"};
    for (size_t i = 0; i < G_N_ELEMENTS(areas); i++)
        assert_text(must("profctl query callers '%s' --format csv | sed 1d | cut -d, -f3", areas[i]),
                    "shapes::Square<int>::area() const");
    assert_text(csv("top functions --match 'a*a'", "3"), "shapes::Square<int>::area() const");
    assert_refused("query callers 'Square<long>::area'", 1, "did you mean 'shapes::Square<int>::area() const'?");
}

Test(query, an_unknown_function_gets_the_near_matches) {
    record_two_files();
    assert_refused("query callers HELPER", 1, "run 1 has no function 'HELPER'; did you mean 'helper'?");
    assert_refused("query tree hepler", 1, "did you mean 'helper'?");
    assert_refused("query latency folded", 1, "did you mean 'folded_in'?");
    assert_refused("query slow ines.c:main", 1, "did you mean 'lines.c:main'?");
    assert_refused("query callees zzz", 1, "'profctl query top functions --limit 0' lists");
}

Test(query, wrong_words_and_options_are_named) {
    assert_refused("query callers", 2, "name a function");
    assert_refused("query callers a b", 2, "takes one FUNCTION");
    assert_refused("query stacks main", 2, "--match");
    assert_refused("query tree --sort self", 2, "choose one of total, calls");
    assert_refused("query tree --depth deep", 2, "--depth cannot be 'deep'");
    assert_refused("query latency --thread 1", 2, "'latency' takes no --thread");
    assert_refused("query threads -p 0", 2, "give the id of one process");
}

Test(query, a_tree_has_the_heaviest_first_and_says_what_it_cut) {
    record_nesting();
    edit_database(
        "UPDATE stacks SET self_ns = calls, total_ns = CASE calls WHEN 1 THEN 10000 WHEN 100 THEN 3000"
        " WHEN 1000 THEN 1000 ELSE iif(function_id = (SELECT id FROM functions WHERE name = 'leaf'), 4000, 8000) END");
    assert_text(must("profctl query tree"), "  Total  Total%     Self  Calls  Function\n"
                                            "10.0 us  100.0%     1 ns      1  main\n"
                                            "8.00 us   80.0%    10 ns     10    outer\n"
                                            "4.00 us   40.0%    10 ns     10      leaf\n"
                                            "3.00 us   30.0%   100 ns    100      middle\n"
                                            "1.00 us   10.0%  1.00 us   1000        leaf");
    assert_text(csv("tree --sort calls", "2,4,5"), "1,main,1\n2,\"main;outer\",10\n3,\"main;outer;middle\",100\n"
                                                   "4,\"main;outer;middle;leaf\",1000\n3,\"main;outer;leaf\",10");
    assert_text(csv("tree --limit 3", "3"), "main\nouter\nleaf");
    assert_text(csv("tree --match middle", "3"), "main\nouter\nmiddle");
    assert_text(csv("tree leaf", "2-7"), "1,leaf,leaf,1010,5000,1010");
    assert_contains(must("profctl query tree --depth 2"), "outer [+2]");
    assert_contains(remarks("tree --depth 2"), "2 of 5 stacks shown");
}

Test(query, a_tree_may_be_thousands_deep) {
    must("gcc \"$PROGRAMS/queries/chain.s\" -o chain && profctl record --no-sample ./chain");
    assert_text(must("profctl query tree --limit 0 | tail -1 | grep -o '[0-9]*: .*'"), "5001: link_1");
    assert_text(csv("tree link_2", "2,4"), "1,link_2\n2,\"link_2;link_1\"");
}

Test(query, names_and_modules_choose_functions_and_the_ends_of_stacks) {
    record_two_files();
    assert_text(sorted_csv("top functions --match 'other_*.c:*'", "3,7"), "helper,5\nin_other_file,1");
    assert_text(sorted_csv("stacks --match 'f?lded*' --module lines", "3"), "\"main;folded_in\"");
    assert_contains(remarks("stacks --match nothing --module 'l*'"),
                    "0 of 0 stacks shown; only names that match 'nothing'; only module 'l*'");
    assert_refused("query stacks --module libz", 1, "no module 'libz'; the busiest that it has: lines");
}
