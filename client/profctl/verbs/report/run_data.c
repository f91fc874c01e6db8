#include "client/profctl/verbs/report/run_data.h"

#include "client/profctl/analysis/explain/findings.h"
#include "client/profctl/analysis/memory/summary.h"
#include "client/profctl/analysis/run_window.h"
#include "client/profctl/analysis/times.h"
#include "client/profctl/verbs/report/metric_data.h"
#include "client/profctl/verbs/report/run_data.sql.h"
#include "client/profctl/verbs/report/stacks.h"
#include "schema/store/sharing.h"

enum {
    MOST_STACKS = 25000,
    MOST_FUNCTIONS = 3000, /* besides those that the stacks name */
    MOST_EDGES = 15000,
    MOST_HISTOGRAMS = 700,
    MOST_FINDINGS = 5,
    MOST_CALLS = 200,
    CALLS_PER_FUNCTION = 12,
    MOST_LOCK_WAITS = 500,
    PLOTTED_FUNCTIONS = 7,
    PLOTTED_STEPS = 600, /* more intervals than this are joined */
};

#define SHOWN_CALLS "(SELECT id FROM shown_calls)"

static json_t *describe_run(Database *database, int64_t run) {
    return rows_query(
        database,
        "SELECT id, label, host, started_at, ended_at, exit_status, duration_ns, overhead_ns, samples, "
        "on_cpu_ns," RSS_PEAK_COLUMNS
        ", imported_from, is_timed, f.*, (SELECT count(*) FROM thread_stats WHERE run_id = ?1) AS threads,"
        " (SELECT module FROM function_stats WHERE run_id = ?1 ORDER BY function != 'main', calls IS NULL,"
        "  total_ns DESC) AS module"
        " FROM runs AS r, (SELECT count(*) AS functions, sum(calls) AS calls, sum(self_ns) AS self_ns,"
        "  sum(blocked_self_ns) AS blocked_ns, sum(preempted_self_ns) AS preempted_ns,"
        "  sum(estimated) AS estimated_functions FROM function_stats WHERE run_id = ?1) AS f WHERE r.id = ?1",
        SQL_INT(run));
}

/* The kinds of time off the cores that the page shows. */
static json_t *list_waits(Database *database, int64_t run) {
    json_t *kinds = json_array();
    bool is_split = times_are_split(database, run);
    sqlite3_stmt *sums = database_query(database,
                                        "SELECT total(preempted_self_ns), total(cpu_self_ns) FROM function_stats"
                                        " WHERE run_id = ? GROUP BY run_id HAVING count(wait_self_ns)",
                                        SQL_INT(run));
    while (database_next_row(database, sums)) {
        json_array_append_new(kinds, json_string(is_split ? "blocked" : "wait"));
        if (is_split && times_preemption_is_notable(sqlite3_column_double(sums, 0), sqlite3_column_double(sums, 1)))
            json_array_append_new(kinds, json_string("preempted"));
    }
    return kinds;
}

static json_t *list_findings(Database *database, int64_t run) {
    g_autoptr(Program) program = program_read(database, run);
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    findings_of_run(program, MOST_FINDINGS, findings);
    json_t *list = json_array();
    for (const Finding *one = (const Finding *)findings->data; one < (const Finding *)findings->data + findings->len;
         one++) {
        if (one->kind == FINDING_TIME) /* the top functions stand beside the findings */
            continue;
        database_run(database, "INSERT OR IGNORE INTO shown_calls (id) VALUES (?)", SQL_INT(one->example_id));
        json_array_append_new(list, json_pack("{so so so sI sI}", "headline", page_text(one->headline), "details",
                                              page_text(one->details), "state", page_text(one->state), "example_id",
                                              (json_int_t)one->example_id, "function_id",
                                              (json_int_t)(one->function ? one->function->id : 0)));
    }
    return list;
}

static void add_functions(json_t *data, Database *database, SqlValue run) {
    database_run(database, sql_choose_functions, run, SQL_INT(MOST_FUNCTIONS));
    json_object_set_new(data, "functions", rows_query(database, sql_functions));
    json_object_set_new(data, "functions_without_time", rows_query(database, sql_functions_without_time));
    json_object_set_new(data, "edges", rows_query(database, sql_edges, run, SQL_INT(MOST_EDGES)));
    json_object_set_new(
        data, "buckets",
        rows_query(database,
                   "SELECT function_id, low_ns, high_ns, calls, estimated FROM latency_buckets WHERE function_id IN"
                   " (SELECT function_id FROM function_stats WHERE run_id = ? AND calls ORDER BY total_ns DESC LIMIT ?)"
                   " ORDER BY function_id, low_ns",
                   run, SQL_INT(MOST_HISTOGRAMS)));
    json_object_set_new(
        data, "activity",
        rows_query(
            database,
            "SELECT min(start_ns) OVER step AS start_ns, max(end_ns) OVER step AS end_ns, function_id, self_ns, calls"
            " FROM (SELECT start_ns / (SELECT duration_ns / ?3 + 1 FROM runs WHERE id = ?1) AS number,"
            " iif(function_id IN (SELECT function_id FROM function_stats WHERE run_id = ?1"
            " ORDER BY self_ns DESC, calls DESC LIMIT ?2), function_id, 0) AS function_id, min(start_ns) AS start_ns,"
            " max(end_ns) AS end_ns, sum(self_ns) AS self_ns, sum(calls) AS calls FROM function_intervals"
            " WHERE run_id = ?1 GROUP BY 1, 2) WINDOW step AS (PARTITION BY number) ORDER BY 1, 3",
            run, SQL_INT(PLOTTED_FUNCTIONS), SQL_INT(PLOTTED_STEPS)));
}

/* A call that only waited for a core says little about the program, so those come last. */
static void add_calls(json_t *data, Database *database, SqlValue run) {
    database_run(
        database,
        "INSERT OR IGNORE INTO shown_calls (id)"
        " SELECT id FROM (SELECT id, extra_ns, state, row_number() OVER (PARTITION BY"
        " function_id ORDER BY state IS 'preempted', extra_ns DESC) AS place FROM slow_calls WHERE run_id = ?1"
        " AND duration_ns > 1.25 * typical_ns) WHERE place <= ?2 ORDER BY state IS 'preempted', extra_ns DESC LIMIT ?3",
        run, SQL_INT(CALLS_PER_FUNCTION), SQL_INT(MOST_CALLS));
    json_object_set_new(data, "calls",
                        rows_query(database,
                                   "SELECT c.id, pid, tid, substr(c.function, 1, 500) AS function, c.function_id,"
                                   " start_ns, duration_ns, c.estimated, state, tags, abridged, p50_ns AS typical_ns,"
                                   " (SELECT replace(substr(stack, -1000), ';', ' > ')"
                                   " FROM stack_stats WHERE stack_id = c.stack_id) AS stack FROM call_log AS c"
                                   " LEFT JOIN function_latency AS l ON l.function_id = c.function_id"
                                   " WHERE c.id IN " SHOWN_CALLS " ORDER BY start_ns, duration_ns DESC"));
    json_object_set_new(data, "call_parts",
                        rows_query(database,
                                   "SELECT call_id, part, parent_part, function_id, iif(function_id IN "
                                   "shown_functions, NULL, substr(function, 1, 100)) AS function,"
                                   " calls, total_ns, self_ns, estimated FROM call_parts WHERE call_id IN " SHOWN_CALLS
                                   " ORDER BY call_id, part"));
    json_object_set_new(
        data, "call_waits",
        rows_query(database, "SELECT call_id, part, state, lock, lock_kind, holder_function, holder_state, wait_ns"
                             " FROM call_waits WHERE call_id IN " SHOWN_CALLS));
    json_object_set_new(
        data, "lock_waits",
        rows_query(database,
                   "SELECT pid, tid, start_ns, duration_ns, lock, lock_kind, holder_function, holder_state"
                   " FROM lock_wait_log WHERE run_id = ?"
                   " ORDER BY lock_kind = 'condition', duration_ns DESC LIMIT ?",
                   run, SQL_INT(MOST_LOCK_WAITS)));
    json_object_set_new(data, "threads",
                        rows_query(database, "SELECT pid, tid, name FROM thread_stats WHERE run_id = ?", run));
}

void run_data_add(json_t *data, Database *database, int64_t run) {
    database_run_script(database, "CREATE TEMP TABLE shown_functions (id INTEGER PRIMARY KEY);"
                                  "CREATE TEMP TABLE shown_calls (id INTEGER PRIMARY KEY)");
    metric_data_add(data, database, run);
    json_t *caveats = rows_caveats(database, run),
           *pruning = stacks_pruning_note(stacks_choose(database, run, &(ChosenMetric){0}, MOST_STACKS));
    if (!json_is_null(pruning))
        json_array_append(caveats, pruning);
    sqlite3_stmt *title = database_query(
        database, "SELECT coalesce(" SHARED_COMMAND ", label, 'Run ' || id) FROM runs WHERE id = ?", SQL_INT(run));
    while (database_next_row(database, title))
        json_object_set_new(data, "title", rows_value(title, 0));
    json_object_set_new(data, "run", describe_run(database, run));
    json_object_set_new(data, "is_window", json_boolean(run_window_of(database).is_open));
    json_object_set_new(data, "waits", list_waits(database, run));
    json_object_set_new(data, "caveats", caveats);
    json_object_set_new(data, "pruning", pruning);
    json_object_set_new(data, "findings", list_findings(database, run));
    json_object_set_new(data, "stacks",
                        rows_query(database, "SELECT id, parent, function_id, calls, self_ns, wait_ns, preempted_ns,"
                                             " estimated FROM shown_stacks ORDER BY place"));
    add_functions(data, database, SQL_INT(run));
    add_calls(data, database, SQL_INT(run));
}
