#include "schema/model/calls.h"
#include "schema/model/stacks.h"
#include "schema/model/threads.h"
#include "schema/store/prune.h"
#include "schema/store/writer.h"
#include "tests/support/daemon_steps.h"

#define SECOND_NS INT64_C(1000000000)
#define HOUR_NS (3600 * SECOND_NS)
#define START_NS (1700000000 * SECOND_NS)

static Database *database;

static void set_up(void) {
    sandbox_enter();
    database = database_open_for_writing(g_getenv("PROFD_DB"), NULL);
    database_run_script(database, "PRAGMA synchronous = OFF");
}

static void tear_down(void) {
    database_close(database);
    sandbox_skip_audit();
    sandbox_leave();
}

TestSuite(store, .init = set_up, .fini = tear_down, .timeout = 240);

static Run *new_run(uint8_t number) { return run_new(&(WireUuid){{number}}, START_NS); }

static RunStack *stack_of(Run *run, uint64_t address) {
    RunFunction *function = run_function(run, run_module(run, "id", "module"), address, "function", (SourceLine){0});
    return run_stack(run, NULL, function);
}

/* Gives each function 3 calls, 20 ns in all and 10 ns of its own, and keeps one of the calls. */
static RunThread *thread; /* may be NULL */

static void let_time_pass(Run *run, int64_t ns, uint64_t functions) {
    Totals totals = {.calls = 3, .total_ns = 20, .self_ns = 10};
    for (uint64_t address = 0; address < functions; address++) {
        RunStack *stack = stack_of(run, address);
        run_add_to_function(run, thread, stack->function, totals, 7);
        run_add_to_stack(run, thread, stack, totals);
        run_add_to_edge(run, thread, run_edge(run, NULL, stack->function, (SourceLine){0}), totals);
        calls_keep(run, (KeptCall){.stack = stack, .start_ns = run->duration_ns, .duration_ns = 7});
    }
    run->duration_ns += ns;
}

static bool store(Run *run) {
    Writer writer = writer_begin(database);
    writer_add_run(&writer, run);
    return writer_commit(&writer, NULL);
}

static void store_steps(Run *run, int steps, int64_t step_ns, uint64_t functions) {
    for (int step = 0; step < steps; step++) {
        let_time_pass(run, step_ns, functions);
        cr_assert(store(run));
    }
}

static void store_ended_run(uint8_t number) {
    g_autoptr(Run) run = new_run(number);
    store_steps(run, 20, 2 * SECOND_NS, 600);
    run->has_ended = true;
    cr_assert(store(run));
}

static PruneReport prune(int64_t size_cap, int64_t now_ns) {
    PruneReport report;
    cr_assert(prune_database(database, size_cap, now_ns, &report, NULL));
    prune_return_space(database);
    return report;
}

static void assert_sums(const char *view, const char *expected) {
    assert_text(sql("SELECT sum(calls), sum(total_ns), sum(self_ns) FROM %s", view), expected);
}

Test(store, blocked_and_preempted_time_is_kept_by_interval_and_is_unknown_in_an_import) {
    g_autoptr(Run) run = new_run(1), import = new_run(2);
    run->sampling.event = import->sampling.event = "cpu-clock";
    import->import.format = "perf";
    thread = threads_choose(run, 7, 7);
    for (int step = 0; step < 10; step++) {
        let_time_pass(run, 20 * SECOND_NS, 1);
        run_mark_waiting(run, thread, stack_of(run, 0), 1, 2, true);
        run_mark_waiting(run, thread, stack_of(run, 0), 0, 4, false);
        cr_assert(store(run));
    }
    let_time_pass(import, SECOND_NS, 1);
    cr_assert(store(import));
    prune(INT64_MAX, START_NS + 3 * HOUR_NS);
    static const char *const views[] = {"function_stats", "function_intervals", "stack_stats", "stack_intervals"};
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        assert_text(
            sql("SELECT sum(wait_total_ns), sum(blocked_total_ns), sum(preempted_total_ns), sum(blocked_self_ns),"
                " sum(preempted_self_ns) FROM %s WHERE run_id = 1",
                views[i]),
            "70|10|60|10|20");
    assert_text(sql("SELECT blocked_total_ns, preempted_total_ns FROM thread_stats UNION ALL"
                    " SELECT sum(blocked_total_ns), sum(preempted_total_ns) FROM thread_intervals"),
                "10|60\n10|60");
    assert_text(sql("SELECT blocked_self_ns, preempted_self_ns FROM function_stats WHERE run_id = 2"), "|");
}

Test(store, the_cap_takes_detail_before_totals_and_old_runs_before_new) {
    int64_t empty = database_used_bytes(database);
    for (uint8_t number = 1; number <= 3; number++)
        store_ended_run(number);
    const char *with_detail = "SELECT run_id FROM call_log UNION SELECT run_id FROM function_intervals";
    int64_t full = database_used_bytes(database), quarter = empty + (full - empty) / 4;
    assert_number(prune(full, START_NS).runs_thinned, 0);
    assert_number(prune(full - 1, START_NS).runs_thinned, 1);
    assert_text(sql("%s", with_detail), "2\n3");
    assert_number(prune(quarter, START_NS).runs_deleted, 0);
    assert_text(sql("%s", with_detail), "");
    assert_sums("function_stats", "108000|720000|360000");
    cr_assert_leq(g_ascii_strtoll(must("cat profd.db profd.db-wal | wc -c"), NULL, 10), quarter);
    assert_number(prune(database_used_bytes(database) - 1, START_NS).runs_deleted, 1);
    assert_text(sql("SELECT id FROM runs"), "2\n3");
    cr_assert(prune(1, START_NS).is_over_cap);
    assert_text(sql("SELECT run_id, sum(calls) FROM function_stats GROUP BY 1"), "3|36000");
}

Test(store, a_running_run_outlasts_the_cap_and_its_intervals_go_on_from_where_they_were_cut) {
    g_autoptr(Run) run = new_run(1);
    store_steps(run, 10, 2 * SECOND_NS, 1);
    store_ended_run(2);
    prune(1, START_NS);
    store_steps(run, 1, 2 * SECOND_NS, 1);
    assert_sums("function_stats WHERE run_id = 1", "33|220|110");
    assert_text(sql("SELECT start_ns, end_ns, calls FROM function_intervals"), "20000000000|22000000000|3");
}

Test(store, call_log_keeps_the_16_slowest_and_the_16_lowest_lots_over_many_commits) {
    g_autoptr(Run) run = new_run(1);
    for (uint32_t i = 0; i < 1000; i++) {
        uint32_t rank = i * 387 % 1000;
        calls_keep(run, (KeptCall){.stack = stack_of(run, 0), .duration_ns = rank, .lot = rank});
        if (i % 100 == 99)
            cr_assert(store(run));
    }
    assert_text(sql("SELECT count(*), min(duration_ns), max(duration_ns) FROM call_log GROUP BY duration_ns > 500"),
                "16|0|15\n16|984|999");
}

Test(store, a_transaction_that_failed_at_any_table_gives_the_same_totals_when_written_again) {
    static const char *const tables[] = {"run_records", "modules",    "functions", "stacks",
                                         "edges",       "kept_calls", "intervals", "interval_figures"};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autoptr(Run) run = new_run((uint8_t)i);
        g_autofree char *trap = g_strdup_printf(
            "CREATE TEMP TRIGGER trap BEFORE INSERT ON %s BEGIN SELECT RAISE(FAIL, 'trap'); END", tables[i]);
        database_run_script(database, trap);
        let_time_pass(run, 2 * SECOND_NS, 2);
        cr_assert_not(store(run));
        database_run_script(database, "DROP TRIGGER trap");
        store_steps(run, 1, 2 * SECOND_NS, 2);
    }
    static const char *const views[] = {"function_stats", "stack_stats", "function_intervals", "stack_intervals"};
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        assert_sums(views[i], "96|640|320");
    assert_text(sql("SELECT sum(calls), (SELECT count(*) FROM call_log) FROM call_edges"), "96|32");
}

Test(store, a_run_that_another_program_deleted_is_not_written_into_its_successor) {
    g_autoptr(Run) deleted = new_run(1);
    g_autoptr(Run) successor = new_run(2);
    store_steps(deleted, 1, SECOND_NS, 1);
    cr_assert(prune_delete_run(database, deleted->id, NULL));
    store_steps(successor, 1, SECOND_NS, 1);
    store_steps(deleted, 1, SECOND_NS, 1);
    assert_sums("function_stats", "3|20|10");
}

Test(store, deleting_the_only_run_leaves_every_table_empty) {
    store_ended_run(1);
    cr_assert(prune_delete_run(database, 1, NULL));
    g_auto(GStrv) tables =
        g_strsplit(sql("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%%'"), "\n", 0);
    for (char **table = tables; *table; table++)
        assert_text(sql("SELECT '%s' FROM %s LIMIT 1", *table, *table), "");
}

Test(store, newer_and_foreign_files_are_refused_and_left_as_they_were) {
    static const struct {
        const char *making, *reason;
    } files[] = {
        {"sqlite3 ../profd.db '.backup file' && sqlite3 file 'PRAGMA user_version = 999'", "newer profd"},
        {"sqlite3 file 'CREATE TABLE theirs (a)'", "not a profd database"},
        {"sqlite3 file 'PRAGMA journal_mode = WAL; CREATE TABLE theirs (a)'", "not a profd database"},
        {"sqlite3 file 'PRAGMA application_id = 5'", "not a profd database"},
        {"seq 1000 >file", "not a database"},
        {"echo >file", "not a profd database"},
        {"mkfifo file", "not a profd database"},
        {"mkdir file", "not a profd database"},
    };
    const char *listing = "cd other && stat -c '%n %a %s' * && find . -type f -exec cksum {} +";
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(files); i++) {
        must("rm -rf other && mkdir other && cd other && %s", files[i / 2].making);
        const char *before = must("%s", listing);
        g_autoptr(GError) error = NULL;
        cr_assert_null((i % 2 ? database_open_for_reading : database_open_for_writing)("other/file", &error));
        assert_contains(error->message, files[i / 2].reason);
        assert_text(must("%s", listing), before);
    }
}

Test(store, values_are_bound_by_name_and_pieces_of_sql_are_filled_in_once) {
    g_autoptr(Database) scratch = database_open_scratch("scratch");
    const char *sql = sql_fill("SELECT {first} - :b, '{other}'", "first", ":a + length('{last}')", "last", "9");
    assert_text(sql, "SELECT :a + length('{last}') - :b, '{other}'");
    assert_number(database_integer(scratch, sql, sql_named(":b", SQL_INT(1)), sql_named(":unused", SQL_NULL),
                                   sql_named(":a", SQL_INT(10))),
                  15);
}

Test(store, base_name_is_what_follows_the_last_slash) {
    g_autoptr(Database) scratch = database_open_scratch("scratch");
    cr_assert(database_integer(scratch, "SELECT base_name('/src/a/a.c') = 'a.c' AND base_name('a.c') = 'a.c'"
                                        " AND base_name('src/') = '' AND base_name(NULL) IS NULL"));
}
