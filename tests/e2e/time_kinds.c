/* Blocked, preempted and unsampled time, and gaps, in the outputs. The runs' figures are written down. */
#include "tests/support/clickhouse.h"
#include "tests/support/query_steps.h"

SANDBOXED(time_kinds);

typedef struct {
    int preempted_ms, kernel_ms;
} Varied;

/* main calls compute, which runs for 300 ms, and nap, which is blocked for 200 ms. Beside them is the kernel's time. */
static void write_run(const char *label, Varied varied) {
    sandbox_skip_audit();
    must("profctl record --no-sample --label %s true", label);
    g_autofree char *script = g_strdup_printf(
        "CREATE TEMP TABLE given (n, parent, name, cpu, blocked, preempted);"
        "INSERT INTO given VALUES (1, 0, 'main', 0, 0, 0), (2, 1, 'compute', 300, 0, %d), (3, 1, 'nap', 0, 200, 0),"
        " (4, 1, '[kernel, not sampled]', %d, 0, 0);"
        "CREATE TEMP TABLE t AS SELECT run, 10 * run + n AS id, iif(parent, 10 * run + parent, 0) AS parent, name,"
        " (cpu + blocked + preempted) * 1e6 AS self, (blocked + preempted) * 1e6 AS wait, preempted * 1e6 AS preempted"
        " FROM given, (SELECT max(id) AS run FROM runs);"
        "CREATE TEMP TABLE u AS SELECT run, id, parent, name,"
        " iif(parent, self, sum(self) OVER ()) AS total, self, iif(parent, wait, sum(wait) OVER ()) AS wait_total, "
        "wait,"
        " iif(parent, preempted, sum(preempted) OVER ()) AS preempted_total, preempted FROM t;"
#define FIGURES                                                                                                       \
    "calls, estimated, self_estimated, sampled, total_ns, self_ns, wait_total_ns, wait_self_ns, preempted_total_ns, " \
    "preempted_self_ns"
#define VALUES "0, 1, 1, 1, total, self, wait_total, wait, preempted_total, preempted"
        "INSERT INTO functions (run_id, id, module_id, address, name, inline_shift_ns, " FIGURES ")"
        " SELECT run, id, 0, id, name, 0, " VALUES " FROM u;"
        "INSERT INTO stacks (run_id, id, parent_id, function_id, " FIGURES ") SELECT run, id, parent, id, " VALUES
        " FROM u;"
        "INSERT INTO threads (run_id, pid, tid, name, is_first, partial, calls, total_ns, wait_total_ns,"
        " preempted_total_ns, estimated) SELECT run, 7, 7, 'app', 1, 0, 0, total, wait_total, preempted_total, 1"
        " FROM u WHERE NOT parent;"
        "UPDATE run_records SET sample_event = 'cpu-clock', sample_rate_hz = 1000, duration_ns = 1e9"
        " WHERE id = (SELECT max(id) FROM runs)",
        varied.preempted_ms, varied.kernel_ms);
    edit_database(script);
}

#define GAP "samples are missing from 0.2 s to 0.7 s: the daemon was down"

static void add_gap(int run) {
    must("sqlite3 \"$PROFD_DB\" \"INSERT INTO run_gaps VALUES (%d, 'samples', 'the daemon was down', 2e8, 7e8)\"", run);
}

static void forget_the_split(void) {
    edit_database("UPDATE functions SET preempted_total_ns = NULL, preempted_self_ns = NULL;"
                  "UPDATE stacks SET preempted_total_ns = NULL, preempted_self_ns = NULL;"
                  "UPDATE threads SET preempted_total_ns = NULL");
}

Test(time_kinds, tables_have_a_column_for_preempted_time_only_if_there_was_some) {
    write_run("quiet", (Varied){0, 100});
    assert_text(must("profctl query top functions --limit 2"), "  Total  Total%     Self  Self%  Blocked  Function\n"
                                                               "~300 ms   50.0%  ~300 ms  50.0%     0 ns  compute\n"
                                                               "~200 ms   33.3%  ~200 ms  33.3%  ~200 ms  nap");
    write_run("busy", (Varied){600, 100});
    assert_text(must("profctl query top functions --limit 2"),
                "  Total  Total%     Self  Self%  Blocked  Preempted  Function\n"
                "~900 ms   75.0%  ~900 ms  75.0%     0 ns    ~600 ms  compute\n"
                "~200 ms   16.7%  ~200 ms  16.7%  ~200 ms       0 ns  nap");
    assert_text(must("profctl query threads"), "  Total   Share      CPU  Blocked  Preempted  PID  TID  Thread\n"
                                               "~1.20 s  100.0%  ~400 ms  ~200 ms    ~600 ms    7    7  app");
    assert_contains(must("profctl explain main"), "Another 600 ms went to waiting for a core (preempted).");
    assert_contains(must("profctl explain main"), "33% (200 ms) blocked in nap");
}

Test(time_kinds, each_kind_can_be_ranked_summed_and_exported) {
    write_run("busy", (Varied){600, 100});
    assert_text(csv("top functions --time blocked --limit 1", "3,19-22"), "nap,0,0,200000000,200000000");
    assert_text(csv("top functions --time preempted --limit 1", "3,19-22"), "compute,600000000,600000000,0,0");
    assert_text(csv("tree --time preempted --limit 2", "3,6"), "main,600000000\ncompute,600000000");
    assert_text(must("profctl export --format folded --time blocked"), "main;nap 200000000");
    assert_text(must("profctl export --format folded --time preempted"), "main;compute 600000000");
    write_run("busy", (Varied){100, 100});
    assert_text(csv("top functions --sum --time preempted --limit 1", "3,20"), "compute,700000000");
}

Test(time_kinds, waiting_that_was_not_split_is_not_called_blocked) {
    write_run("old", (Varied){600, 100});
    forget_the_split();
    assert_text(must("profctl query top functions --limit 1"), "  Total  Total%     Self  Self%  Waiting  Function\n"
                                                               "~900 ms   75.0%  ~900 ms  75.0%  ~600 ms  compute");
    assert_contains(remarks("top functions"), "how much preempted is unknown");
    assert_text(csv("top functions --limit 1", "19-22"), ",,,");
    assert_refused("query stacks --time blocked", 1, "does not tell blocked from preempted time");
    assert_refused("export --format folded --time preempted", 1, "does not tell blocked from preempted time");
    write_run("new", (Varied){600, 100});
    assert_text(csv("top functions --sum --limit 1", "17,19-22"), "1200000000,,,,");
}

Test(time_kinds, the_time_of_a_run_without_samples_is_not_called_running) {
    build("gcc", "diff/pipeline.c", "");
    must("profctl record --no-sample ./pipeline 1 1000000");
    const char *text = must("profctl explain && profctl explain main");
    assert_contains(text, ") spent in transform");
    cr_assert_null(strstr(text, "running"), "%s", text);
}

Test(time_kinds, the_gate_fails_on_time_that_no_sample_saw_but_not_on_preemption) {
    write_run("quiet", (Varied){0, 100});
    write_run("busy", (Varied){900, 100});
    write_run("slower", (Varied){900, 400});
    assert_number(shell("profctl diff quiet busy --fail-above 10%%").status, 0);
    Outcome gate = shell("profctl diff quiet slower --fail-above 10%%");
    assert_number(gate.status, 3);
    assert_contains(gate.err, "regression: [kernel, not sampled]: 100 ms to 400 ms");
}

Test(time_kinds, a_run_with_a_gap_can_fail_the_gate_but_not_pass_it) {
    write_run("old", (Varied){0, 100});
    write_run("same", (Varied){0, 100});
    write_run("slower", (Varied){0, 400});
    add_gap(2);
    add_gap(3);
    Outcome gate = shell("profctl diff old same --fail-above 10%%");
    assert_number(gate.status, 1);
    assert_contains(gate.err, "B: incomplete, " GAP);
    assert_contains(gate.err, "undecided");
    assert_number(shell("profctl diff old same").status, 0);
    assert_number(shell("profctl diff old slower --fail-above 10%%").status, 3);
    edit_database("UPDATE run_gaps SET missing = 'calls'");
    assert_number(shell("profctl diff old same --fail-above 10%%").status, 0);
}

Test(time_kinds, every_output_says_a_gap) {
    write_run("app", (Varied){0, 100});
    write_run("app", (Varied){0, 100});
    add_gap(1);
    must("profctl merge \"$PROFD_DB\" --db merged.db");
    static const char *const commands[] = {"query top functions --run 1",
                                           "query threads --run 1",
                                           "query tree --sum",
                                           "query stacks --run 1 --db merged.db",
                                           "explain --run 1",
                                           "export --format folded --run 1",
                                           "export --format db --run 1,2 -o copy.db",
                                           "diff app 2",
                                           "report --run 1 -o page.html && cat page.html",
                                           "report --diff app 2 -o page.html && cat page.html"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_contains(must("(profctl %s) 2>&1", commands[i]), GAP);
    assert_text(sql("SELECT incomplete FROM runs"), "1\n0");
}

Test(time_kinds, a_server_keeps_the_split_and_the_gaps_and_older_tables_work_without_them) {
    ClickHouse server = clickhouse_new();
    write_run("busy", (Varied){600, 100});
    add_gap(1);
    must("profctl push $URL");
    assert_text(csv("top functions --from $URL --time preempted --limit 1", "3,20"), "compute,600000000");
    assert_contains(remarks("stacks --from $URL"), GAP);
    assert_number(shell("profctl diff --from $URL busy busy --fail-above 10%%").status, 1);

    clickhouse_sql(&server,
                   "ALTER TABLE profd_function_totals DROP COLUMN preempted_total_ns, DROP COLUMN preempted_self_ns");
    clickhouse_sql(&server,
                   "ALTER TABLE profd_stack_totals DROP COLUMN preempted_total_ns, DROP COLUMN preempted_self_ns");
    clickhouse_sql(&server, "ALTER TABLE profd_snapshots DROP COLUMN gaps");
    write_run("later", (Varied){600, 100});
    assert_contains(must("profctl push $URL 2>&1"), "no place for preempted time");
    assert_text(csv("top functions --from $URL --run later --limit 1", "17,19-22"), "600000000,,,,");
}
