#include "tests/support/query_steps.h"

SANDBOXED(merge);

static void record_values(const char *options) {
    build_values();
    must("profctl record --no-sample %s ./values", options);
}

/* Between them they have threads, locks, kept calls, samples, blocks and values. */
static void record_all_kinds(const char *database) {
    must("profctl record --db %s --tag kind=server --skip parse ./server 1500", database);
    must("profctl record --db %s --no-sample --trace-blocks ./choices", database);
}

static const char *ask(const char *database, const char *query) { return must("sqlite3 %s \"%s\"", database, query); }

/* Every view's rows of a run, without the ids, which differ between databases. */
static const char *digest_of_views(const char *database, int run) {
    return must(
        "sqlite3 %s \"SELECT 'SELECT ' || quote(v.name) || ', ' || group_concat('[' || c.name || ']') || ' FROM '"
        " || v.name || ' WHERE ' || iif(v.name = 'runs', 'id', 'run_id') || ' = %d;' FROM sqlite_master AS v,"
        " pragma_table_info(v.name) AS c WHERE v.type = 'view' AND c.name != 'id'"
        " AND (v.name = 'runs' OR 'run_id' IN (SELECT name FROM pragma_table_info(v.name)))"
        " AND c.name NOT GLOB '*_id' GROUP BY v.name\" >views.sql && sqlite3 -bail %s <views.sql >views &&"
        " test -s views && sort views | cksum",
        database, run, database);
}

static const char *count_rows(const char *database) {
    return must("sqlite3 %s \"SELECT 'SELECT ' || quote(name) || ', count(*) FROM ' || name || ';' FROM sqlite_master"
                " WHERE type = 'table' AND name NOT IN ('sqlite_sequence', 'processes', 'checkpoints',"
                " 'calibration_records')\" | sqlite3 -bail %s",
                database, database);
}

Test(merge, runs_arrive_whole_among_others_and_only_once) {
    must("gcc -O2 $PROGRAMS/workloads/server.c $(profctl flags) -pthread -o server");
    must("clang -O0 $PROGRAMS/values/choices.c $(profctl flags --cc clang --blocks) -o choices");
    record_all_kinds("one.db");
    record_all_kinds("all.db");
    assert_text(must("profctl merge one.db --db all.db"), "one.db: 2 added, 0 updated, 0 already there");
    for (int run = 1; run <= 2; run++)
        assert_text(digest_of_views("all.db", run + 2), digest_of_views("one.db", run));
    static const char *const questions[] = {"top functions --since 0s",  "stacks --since 0s", "threads --since 0s",
                                            "callers render --since 0s", "top functions $T",  "stacks $T",
                                            "callers render $T"};
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
        const char *thread = ask("one.db", "SELECT '--thread ' || max(tid) FROM thread_stats WHERE run_id = 1");
#define ANSWER(where) must("T='%s'; profctl query %s --limit 0 " where, thread, questions[i])
        assert_text(ANSWER("--db all.db --run 3"), ANSWER("--db one.db --run 1"));
    }
    const char *counts = count_rows("all.db");
    assert_text(must("profctl merge one.db all.db --db all.db"),
                "one.db: 0 added, 0 updated, 2 already there\nall.db: 0 added, 0 updated, 4 already there");
    assert_text(count_rows("all.db"), counts);

    must("profctl export --db all.db --format db --with-arguments --run 3-4 -o sent.db");
    assert_text(count_rows("sent.db"), count_rows("one.db"));
    assert_text(digest_of_views("sent.db", 1), digest_of_views("one.db", 1));
    assert_text(must("profctl merge sent.db --db one.db && ls sent.db*"),
                "sent.db: 0 added, 0 updated, 2 already there\nsent.db");
}

Test(merge, a_run_that_has_grown_is_updated_and_an_older_copy_changes_nothing) {
    record_values("--db all.db");
    start_daemon("");
    must("mkfifo gate");
    int recorder = start("profctl record --no-sample sh -c './values; touch begun; cat gate; ./values' 2>log");
    wait_until(g_file_test("begun", G_FILE_TEST_EXISTS));
    must("profctl export --format db -o early.db && profctl merge early.db --db all.db");
    must("profctl merge early.db --db other.db && profctl delete --db other.db 1");
#define STATE "SELECT id, ended_at IS NULL, calls FROM runs JOIN function_stats ON id = run_id WHERE function = 'serve'"
    assert_text(ask("all.db", STATE " ORDER BY 1"), "1|0|100\n2|1|100");
    must("echo >gate");
    assert_number(finish(recorder), 0);
    assert_contains(must("profctl merge \"$PROFD_DB\" --db all.db"), "0 added, 1 updated");
    assert_contains(must("profctl merge early.db --db all.db"), "0 updated, 1 already there");
    assert_text(ask("all.db", STATE " ORDER BY 1"), "1|0|100\n2|0|200");
    assert_text(digest_of_views("all.db", 2), digest_of_views("\"$PROFD_DB\"", 1));
}

Test(merge, an_older_format_is_read_unchanged_and_a_table_that_came_later_is_copied_too) {
    record_values("--db old.db");
    record_values("--db all.db");
    const char *before = must("cksum old.db old.db-wal");
    must(LATER_PROFCTL " merge old.db --db all.db");
    assert_text(must("cksum old.db old.db-wal"), before);
    assert_text(ask("all.db", "SELECT run_id, l.name FROM later AS l JOIN functions AS f ON f.id = function_id"
                              " AND f.name = l.name ORDER BY 1, 2"),
                "1|main\n1|serve\n2|main\n2|serve");
    assert_refused("merge all.db", 1, "written by a newer profd");
}

Test(merge, a_bad_file_adds_nothing_and_stops_no_other) {
    record_values("--db good.db");
    record_values("--db broken.db");
    must("echo text >notes.txt; touch empty.db; sqlite3 broken.db 'DROP TABLE adjoint_sites'");
    Outcome outcome = shell("profctl merge notes.txt empty.db missing.db broken.db good.db");
    assert_number(outcome.status, 1);
    assert_text(outcome.out, "good.db: 1 added, 0 updated, 0 already there\n");
    assert_contains(outcome.err, "notes.txt: file is not a database; name another file\n");
    assert_contains(outcome.err, "empty.db is empty");
    assert_contains(outcome.err, "cannot open missing.db");
    assert_contains(outcome.err, "4 of 5 files");
    assert_text(count_rows("\"$PROFD_DB\""), count_rows("good.db"));
    assert_refused("merge", 2, "name a database");
}
