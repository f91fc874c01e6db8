/* Callgrind's format, for KCachegrind: each function's self time or amount at its first line, and its calls at theirs.
 */
#include "client/profctl/verbs/export/job.h"

#define DESCRIBED                                                                \
    "coalesce(f.id, 0), coalesce(m.name, '\?\?\?'), coalesce(f.file, '\?\?\?')," \
    " coalesce(f.name, '[truncated]'), f.line"
#define FUNCTION_AT(id) " LEFT JOIN functions AS f ON f.id = " id " LEFT JOIN modules AS m ON m.id = f.module_id"
enum { ID, MODULE, FILE_NAME, NAME, LINE, COST, CALLS, CALL_LINE };

/* Self times come from the stacks, where an inlined function has its own. Else it would count in its host twice. */
static void choose_rows(const Export *export) {
    database_run_script(export->database, "CREATE TEMP TABLE costs (function_id INTEGER PRIMARY KEY, cost);"
                                          "CREATE TEMP TABLE call_costs (caller_id, callee_id, line, calls, cost); "
                                          "CREATE INDEX by_caller ON call_costs (caller_id)");
    const ChosenMetric *metric = &export->metric;
    const char *stacks =
        metric->name
            ? sql_format("(SELECT coalesce(function_id, 0) AS function_id, self_amount AS cost FROM %s)",
                         metric_rows(metric, METRIC_OF_STACKS))
            : "(SELECT function_id, max(self_ns, 0) AS cost FROM stacks WHERE run_id = ?1 AND NOT has_only_metrics)";
    const char *edges = metric->name ? sql_format("(SELECT *, coalesce(total_amount, 0) AS cost FROM %s)",
                                                  metric_rows(metric, METRIC_OF_EDGES))
                                     : "(SELECT *, max(total_ns, 0) AS cost FROM call_edges WHERE run_id = ?1)";
    export_run(
        export,
        sql_format(
            "INSERT INTO costs (function_id, cost) SELECT function_id, coalesce(sum(cost), 0) FROM %s GROUP BY 1",
            stacks));
    /* Readers add up a function's calls to its total, so a call that only recurses costs nothing. */
    export_run(export, sql_format("INSERT INTO call_costs (caller_id, callee_id, line, calls, cost)"
                                  " SELECT caller_id, callee_id, iif(e.file = f.file, e.line, 0), e.calls, e.cost"
                                  " FROM %s AS e JOIN functions AS f ON f.id = caller_id",
                                  edges));
    export_run(export, "INSERT OR IGNORE INTO costs (function_id, cost) SELECT caller_id, 0 FROM call_costs");
}

static void write_name(FILE *output, const char *key, sqlite3_stmt *row, int column) {
    g_autofree char *text = text_for_terminal((const char *)sqlite3_column_text(row, column));
    /* With a number in front, a name that begins with a bracket is not taken for one. */
    fprintf(output, "%s=(%lld) %s\n", key, sqlite3_column_int64(row, ID), text);
}

static void write_calls(const Export *export, int64_t caller, const char *file) {
    static const char calls[] = "SELECT " DESCRIBED ", c.cost, c.calls, c.line"
                                " FROM call_costs AS c" FUNCTION_AT("c.callee_id") " WHERE caller_id = ?";
    sqlite3_stmt *row = database_query(export->database, calls, SQL_INT(caller));
    while (database_next_row(export->database, row)) {
        write_name(export->output, "cob", row, MODULE);
        /* callgrind_annotate shortens paths in its own folder, but not here, and would see two functions. */
        if (!g_str_equal(sqlite3_column_text(row, FILE_NAME), file))
            write_name(export->output, "cfi", row, FILE_NAME);
        write_name(export->output, "cfn", row, NAME);
        /* The format has no call without a count, so one that only samples have seen counts as one. */
        fprintf(export->output, "calls=%lld %d\n%d %lld\n", MAX(sqlite3_column_int64(row, CALLS), 1),
                sqlite3_column_int(row, LINE), sqlite3_column_int(row, CALL_LINE), sqlite3_column_int64(row, COST));
    }
}

/* A call's cost includes the time in hooks, which is in no function's own. */
static int64_t whole_time(const Export *export) {
    return export_run(export, "SELECT sum(total_ns) FROM stacks WHERE run_id = ?1 AND parent_id = 0");
}

bool export_callgrind(const Export *export, GError **error) {
    if (!export->is_timed && !export->metric.name)
        return fail(error, "%s has counts but no times, which callgrind needs; use --format pprof",
                    run_name(export->database, export->run));
    choose_rows(export);
    int64_t own_ns = export_run(export, "SELECT sum(cost) FROM costs"),
            hooks_ns = export->is_timed ? MAX(whole_time(export) - own_ns, 0) : 0;
    g_autofree char *event = g_strdup(export->metric.name ? export->metric.name : "Nanoseconds");
    g_strcanon(event, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    FILE *output = export->output;
    fprintf(output,
            "# callgrind format\nversion: 1\ncreator: profd " PROFD_VERSION
            "\npositions: line\nevents: %s\nsummary: %ld\n",
            event, own_ns + hooks_ns);
    if (hooks_ns)
        fprintf(output, "\nob=libprofshim.so\nfl=\?\?\?\nfn=[hooks]\n0 %ld\n", hooks_ns);
    sqlite3_stmt *row =
        database_query(export->database, "SELECT " DESCRIBED ", c.cost FROM costs AS c" FUNCTION_AT("c.function_id"));
    while (database_next_row(export->database, row)) {
        fputc('\n', output);
        write_name(output, "ob", row, MODULE);
        write_name(output, "fl", row, FILE_NAME);
        write_name(output, "fn", row, NAME);
        fprintf(output, "%d %lld\n", sqlite3_column_int(row, LINE), sqlite3_column_int64(row, COST));
        write_calls(export, sqlite3_column_int64(row, ID), (const char *)sqlite3_column_text(row, FILE_NAME));
    }
    return database_check(export->database, error);
}
