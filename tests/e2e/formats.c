#include "schema/store/format.h"
#include "tests/support/daemon_steps.h"
#include "tests/support/query_steps.h"

static void set_up(void) {
    sandbox_enter();
    sandbox_skip_audit(); /* the first release did not keep all the rules */
    must("install -m 600 " TEST_SOURCE "/tests/data/formats/1.db profd.db && cp profd.db released.db");
}

TestSuite(formats, .init = set_up, .fini = sandbox_leave, .timeout = 240);

/* Asks `reader` for the columns that the release's views had. `quote` keeps types and NULLs apart.
 * Two things have changed: an edge that only recurses has no total, where it had 0, and slow_calls picks other rows of
 * call_log. */
static void assert_released_rows(const char *reader) {
    g_auto(GStrv) queries = g_strsplit(
        must("sqlite3 released.db \"SELECT 'SELECT hex(' || group_concat(printf(iif(v.name || '.' || c.name IN"
             " ('call_edges.total_ns', 'edge_amounts.total_amount'), 'quote(nullif([%%s], 0))', 'quote([%%s])'), "
             "c.name), ' || 0 || ')"
             " || ') AS row FROM ' || v.name || ' ORDER BY 1' FROM sqlite_master AS v, pragma_table_info(v.name) AS c"
             " WHERE v.type = 'view' AND v.name != 'slow_calls' GROUP BY v.name\""),
        "\n", 0);
    assert_number(g_strv_length(queries), 44);
    for (char **query = queries; *query; query++) {
        const char *released = must("sqlite3 -header released.db '%s'", *query);
        cr_assert(*released, "no rows for %s", *query);
        cr_assert(g_str_equal(must("%s '%s'", reader, *query), released), "other rows for %s", *query);
    }
}

Test(formats, every_row_of_every_view_of_format_1_is_read) { assert_released_rows("profctl sql --format csv"); }

Test(formats, every_row_of_every_view_of_format_1_survives_the_upgrade) {
    must("sqlite3 profd.db 'CREATE VIEW mine AS SELECT count(*) FROM runs'");
    must("profctl merge released.db");
    assert_number(sql_integer("PRAGMA user_version"), format_version);
    assert_released_rows("sqlite3 -header profd.db");
    assert_text(sql("SELECT * FROM mine, pragma_integrity_check"), "8|ok");
    must("profctl record --db new.db true");
    const char *schema = "'SELECT name, sql FROM sqlite_master WHERE name != \"mine\" ORDER BY 1'";
    assert_text(must("sqlite3 profd.db %s", schema), must("sqlite3 new.db %s", schema));
}

Test(formats, the_events_and_imports_of_format_1_are_metrics) {
    assert_text(must("profctl sql --format csv 'SELECT run_id, metric, has_callers, has_stacks, is_default FROM metrics"
                     " WHERE run_id > 1 ORDER BY 1, 2' | sed 1d"),
                "2,context_switches,1,0,0\n2,page_faults,0,0,0\n5,counts,1,1,1");
    assert_contains(shell("profctl query stacks --run 1 --metric page_faults").err, "has no stacks of page_faults");
    assert_text(must("profctl query top functions --run 1 --metric page_faults --format csv | sed -n 2p | cut -d, -f9"),
                must("sqlite3 released.db 'SELECT max(page_faults) FROM function_counters WHERE run_id = 1'"));
}

Test(formats, no_reader_changes_an_older_file_or_its_folder) {
    static const char *const readers[] = {"query runs",
                                          "query top functions --run 7,8",
                                          "explain --run 2",
                                          "diff 7 8",
                                          "report -o ../report.html",
                                          "export --format folded",
                                          "export --format db -o ../copy.db",
                                          "sql 'SELECT * FROM runs'",
                                          "merge profd.db --db ../merged.db"};
    must("mkdir old && mv profd.db old");
    const char *before = must("cksum old/*");
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        must("cd old && PROFD_DB=profd.db profctl %s", readers[i]);
        assert_text(must("cksum old/*"), before);
    }
}

Test(formats, a_reader_of_an_older_file_learns_that_it_has_changed) {
    g_autoptr(Database) database = database_open_for_reading("profd.db", NULL);
    cr_assert_not(database_is_outdated(database));
    must("profctl delete 2");
    cr_assert(database_is_outdated(database));
    cr_assert_not(database_has_moved(database));
}

Test(formats, a_view_that_differs_from_this_builds_is_never_used) {
    must("profctl prune");
    edit_database("DROP VIEW run_tags; CREATE VIEW run_tags AS SELECT 'stale' AS value; DROP VIEW calibrations");
    const char *question = "SELECT value FROM run_tags WHERE run_id = 1";
    assert_text(must("profctl sql --format csv '%s'", question), "value\n1");
    assert_text(sql("SELECT value FROM run_tags"), "stale");
    must("profctl prune");
    assert_text(sql("%s", question), "1");
    g_autoptr(Database) database = database_open_for_writing("profd.db", NULL);
    cr_assert(format_is_current(database), "a view's statement must end with ';' right after its last word");
}

Test(formats, a_file_is_not_upgraded_under_an_older_daemon) {
    build("gcc", "daemon/scripted.c", LINKED);
    start_daemon("");
    Outcome refused = shell(LATER_PROFCTL " delete 2");
    assert_number(refused.status, 1);
    assert_contains(refused.err, "run 'profd stop'");
    must("./scripted work=30");
    assert_text(must(LATER_PROFCTL " sql --format csv \"SELECT calls FROM function_stats WHERE run_id = :run"
                                   " AND function = 'work'\""),
                "calls\n30");
    assert_number(sql_integer("PRAGMA user_version"), format_version);
    must("profd stop && " LATER_PROFCTL " delete 2");
    assert_number(sql_integer("PRAGMA user_version"), format_version + 1);
}

Test(formats, writers_that_start_together_on_an_older_file_all_store) {
    must("for i in 1 2 3 4 5 6; do profctl record --no-sample --label new true & done; wait");
    assert_text(sql("SELECT count(*), sum(label = 'new') FROM runs"), "14|6");
}

Test(formats, a_daemon_whose_file_was_upgraded_leaves_it_alone_and_loses_nothing) {
    build("gcc", "daemon/scripted.c", LINKED);
    start_daemon("");
    int program = start("./scripted work=100 mark=ready await=go work=11");
    await_file("ready");
    must("profctl sync && sqlite3 -cmd '.timeout 30000' profd.db 'PRAGMA user_version = 999'");
    wait_until(status_says("a newer profd has upgraded"));
    must("./scripted work=2000 && touch go");
    assert_number(finish(program), 0);
    must("profd stop");
    assert_text(sql("SELECT calls FROM function_stats WHERE function = 'work' AND run_id > 8"), "100");
    assert_text(must("sqlite3 profd.db.format%d \"SELECT calls FROM function_stats WHERE function = 'work'"
                     " ORDER BY 1\"",
                     format_version),
                "111\n2000");
    assert_contains(must("cat profd.log"), "profctl merge");
}

Test(formats, a_writer_commits_nothing_to_a_file_that_was_upgraded_since_it_opened_it) {
    g_autoptr(Database) database = database_open_for_writing("profd.db", NULL);
    edit_database("PRAGMA user_version = 999");
    database_begin(database);
    database_run(database, "DELETE FROM run_records");
    g_autoptr(GError) error = NULL;
    cr_assert_not(database_commit(database, &error));
    assert_contains(error->message, "a newer profd has upgraded");
    assert_number(sql_integer("SELECT count(*) FROM runs"), 8);
}
