#include "tests/support/query_steps.h"

SANDBOXED(query_sql);

static void record_nesting(void) {
    build("gcc", "cases/nesting.c", "");
    must("profctl record --no-sample --label first ./nesting");
}

Test(query_sql, rows_come_as_a_table_csv_or_json) {
    record_nesting();
    const char *query = "'SELECT calls, NULL AS gap, function FROM function_stats ORDER BY calls DESC LIMIT 2; -- end'";
    assert_text(must("profctl sql %s", query), "calls  gap  function\n 1010  -    leaf\n  100  -    middle");
    assert_text(must("profctl sql %s --format csv", query), "calls,gap,function\n1010,,leaf\n100,,middle");
    assert_text(must("echo %s | profctl sql --format json -", query),
                "[\n  {\"calls\": 1010, \"gap\": null, \"function\": \"leaf\"},\n"
                "  {\"calls\": 100, \"gap\": null, \"function\": \"middle\"}\n]");
    assert_text(must("profctl sql --format json \"SELECT 0.1 AS a, 1e999 AS b, x'00ff' AS c\""),
                "[\n  {\"a\": 0.1, \"b\": null, \"c\": \"00ff\"}\n]");
}

Test(query_sql, run_stands_for_the_latest_or_the_chosen_run) {
    record_nesting();
    must("profctl record --no-sample ./nesting");
    assert_text(must("profctl sql --format csv 'SELECT :run AS id'"), "id\n2");
    assert_text(must("profctl sql --format csv --run first 'SELECT :run AS id'"), "id\n1");
    assert_refused("sql --run first 'SELECT 1'", 2, "run_id = :run");
}

Test(query_sql, it_syncs_first) {
    build("gcc", "cases/nesting.c", LINKED);
    start_daemon("");
    assert_text(must("./nesting && profctl sql --format csv 'SELECT max(calls) AS most FROM function_stats'"),
                "most\n1010");
}

Test(query_sql, it_only_reads_and_explains_mistakes) {
    record_nesting();
    assert_refused("sql 'DELETE FROM functions'", 1, "only reads");
    assert_refused("sql 'DELETE FROM runs'", 1, "only reads");
    assert_refused("sql \"ATTACH 'other.db' AS other\"", 1, "only reads");
    assert_refused("sql \"VACUUM INTO 'other.db'\"", 1, "only reads");
    assert_refused("sql 'SELECT 1; DELETE FROM functions'", 2, "one statement");
    assert_number(calls_of("leaf"), 1010);
    cr_assert_not(g_file_test("other.db", G_FILE_TEST_EXISTS));
    assert_refused("sql 'SELECT * FROM stats'", 1, "no such table: stats; the views are activity, block_counts");
    assert_refused("sql 'SELECT nope FROM runs'", 1, "no such column: nope");
    assert_refused("sql \"SELECT json('{')\" --format json", 1, "malformed JSON");
    assert_refused("sql ' '", 2, "empty");
    assert_refused("sql SELECT 1", 2, "in quotes");
}

Test(query_sql, headings_and_cells_stay_text) {
    record_nesting();
    const char *query = "\"SELECT char(155, 127) AS [=a,\033], -1 AS n, '@x' AS t\"";
    assert_text(must("profctl sql %s", query), "=a,\\x1b    n  t\n\\x9b\\x7f  -1  @x");
    assert_text(must("profctl sql %s --format csv", query), "\"'=a,\\x1b\",n,t\n\\x9b\\x7f,-1,'@x");
    assert_contains(must("profctl sql %s --format json", query), "{\"=a,\\u001B\": \"\\u009B\\u007F\"");
}
