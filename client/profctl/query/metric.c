#include "client/profctl/query/metric.h"

#include "client/profctl/run_choice.h"
#include "client/profctl/run_window.h"
#include "client/profctl/sum/metrics.h"
#include "schema/store/metric_rows.h"

static GArray *read_metrics(Database *database, int64_t run, const char *condition, const char *name) {
    GArray *all = g_array_new(TRUE, FALSE, sizeof(ChosenMetric));
    sqlite3_stmt *row = database_query(
        database,
        sql_format("SELECT name, unit, rule, id, amount, round(sqrt(abs(variance))), growth_id, growth, estimated,"
                   " is_default, has_callers, has_stacks, rule != 'peak' OR amount ="
                   " (SELECT coalesce(sum(self_amount), 0) FROM metric_stacks WHERE run_id = ?1 AND metric_id = m.id)"
                   " FROM run_metrics AS m LEFT JOIN (SELECT name, id AS growth_id, amount AS growth FROM run_metrics"
                   "  WHERE run_id = ?1 AND part = %d) USING (name)"
                   " WHERE run_id = ?1 AND part = 0 AND %s ORDER BY name IS NOT ?2, id",
                   PART_GROWTH, condition),
        SQL_INT(run), SQL_TEXT(name));
    while (database_next_row(database, row)) {
        ChosenMetric metric = {.name = sql_lasting_text(row, 0),
                               .unit = sql_lasting_text(row, 1),
                               .rule = metrics_rule_of_name(sql_lasting_text(row, 2)),
                               .run = run,
                               .id = sqlite3_column_int64(row, 3),
                               .amount = sqlite3_column_int64(row, 4),
                               .error = sqlite3_column_int64(row, 5),
                               .growth_id = sqlite3_column_int64(row, 6),
                               .growth = sqlite3_column_int64(row, 7),
                               .is_estimated = sqlite3_column_int(row, 8),
                               .is_default = sqlite3_column_int(row, 9),
                               .has_callers = sqlite3_column_int(row, 10),
                               .has_stacks = sqlite3_column_int(row, 11),
                               .adds_up = sqlite3_column_int(row, 12)};
        g_array_append_val(all, metric);
    }
    return all;
}

GArray *metric_list(Database *database, int64_t run) { return read_metrics(database, run, "1", NULL); }

static ChosenMetric first_metric(Database *database, int64_t run, const char *condition, const char *name) {
    g_autoptr(GArray) found = read_metrics(database, run, condition, name);
    return found->len ? g_array_index(found, ChosenMetric, 0) : (ChosenMetric){0};
}

ChosenMetric metric_default(Database *database, int64_t run) { return first_metric(database, run, "is_default", NULL); }

ChosenMetric metric_find(Database *database, int64_t run, const char *name) {
    return first_metric(database, run, METRIC_IS_NAMED, name);
}

static bool is_peak_in_window(Database *database, const char *name) {
    return run_window_of(database).is_open &&
           database_integer(database,
                            "SELECT 1 FROM main.run_metrics WHERE run_id IN (SELECT old FROM same_run_records)"
                            " AND rule = ?1 AND " METRIC_IS_NAMED,
                            SQL_TEXT(metrics_rule_name(METRIC_PEAK)), SQL_TEXT(name));
}

static bool fail_to_find(Database *database, int64_t run, const char *name, GError **error) {
    if (is_peak_in_window(database, name))
        return fail_usage(error,
                          "%s is of one moment in a whole run, so a time window has none; drop --since and --until,"
                          " or ask for a level such as live_bytes",
                          name);
    g_autoptr(GArray) all = metric_list(database, run);
    bool has_heap = false;
    g_autoptr(GString) known = g_string_new(metric_default(database, run).name ? "" : "time");
    for (guint i = 0; i < all->len; i++) {
        const char *own = g_array_index(all, ChosenMetric, i).name;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", own);
        has_heap |= g_str_equal(own, "allocations");
    }
    bool can_record =
        !has_heap && database_integer(database, "SELECT imported_from IS NULL FROM runs WHERE id = ?", SQL_INT(run));
    return database_check(database, error) &&
           fail(error, "%s has no metric '%s'; it has %s%s", run_name(database, run), name, known->str,
                can_record ? ". 'profctl record' adds more with --heap and --event" : "");
}

bool metric_choose(Database *database, int64_t run, const char *name, ChosenMetric *metric, GError **error) {
    *metric = name ? first_metric(database, run, METRIC_IS_NAMED, name) : metric_default(database, run);
    if (name && !metric->name && (!g_str_equal(name, "time") || metric_default(database, run).name))
        return fail_to_find(database, run, name, error);
    return database_check(database, error);
}

bool metric_check_stacks(Database *database, const ChosenMetric *metric, GError **error) {
    if (!metric->name || (metric->has_stacks && metric->has_callers))
        return true;
    return fail(error, "%s has no stacks of %s, so only 'profctl query top functions' shows it; %s",
                run_name(database, metric->run), metric->name,
                metric->has_callers ? "record it anew" : "name the event with 'profctl record --event' for stacks");
}

#define ERROR_OF(column) "CAST(round(sqrt(abs(coalesce(a." column "_variance, 0)))) AS INTEGER)"
#define KNOWN_CALLS "iif(t.sampled AND t.calls = 0, NULL, t.calls)"
#define UNIT "(SELECT unit FROM run_metrics WHERE id = $ID) AS unit"
#define OWN_ROWS(table, alias, id) \
    " LEFT JOIN " table " AS " alias " ON " alias ".run_id = $RUN AND " alias ".metric_id = " id
#define AMOUNTS(table, key)                                                                                     \
    OWN_ROWS(table, "a", "$ID")                                                                                 \
    " AND a." key                                                                                               \
    " = t.id" OWN_ROWS(table, "g", "$GROWTH") " AND g." key " = t.id"                                           \
                                              " WHERE t.run_id = $RUN AND ($HAS_CALLERS AND a.total_amount OR " \
                                              "a.self_amount OR g.total_amount OR g.self_amount"
#define SAME_EDGE(one, other)                                                                                \
    " AND (" one ".caller_id, " one ".callee_id, " one ".line, " one ".file) = (" other ".caller_id, " other \
    ".callee_id, " other ".line, " other ".file)"

/* Where a metric stands in for time, whatever was called is listed, as it is for time. */
static const char *const row_queries[] = {
    [METRIC_OF_FUNCTIONS] =
        "SELECT t.run_id, t.id AS function_id, t.name AS function, o.name AS module, t.file, t.line,"
        " iif(t.calls = 0, NULL, t.calls) AS calls, iif($HAS_CALLERS, coalesce(a.total_amount, 0), NULL) AS "
        "total_amount,"
        " coalesce(a.self_amount, 0) AS self_amount, " UNIT
        ", iif($HAS_CALLERS, " ERROR_OF("total") ", NULL) AS total_error, " ERROR_OF(
            "self") " AS self_error $TOTAL_GROWTH $SELF_GROWTH"
                    " FROM functions AS t LEFT JOIN modules AS o ON o.id = t.module_id" AMOUNTS(
                        "metric_functions", "function_id") " OR $IS_DEFAULT AND t.calls > 0)",
    [METRIC_OF_STACKS] =
        "SELECT t.run_id, t.id AS stack_id, (SELECT stack FROM stack_texts WHERE stack_id = t.id) AS stack,"
        " iif(t.has_only_metrics, NULL, " KNOWN_CALLS ") AS calls, coalesce(a.total_amount, 0) AS total_amount,"
        " coalesce(a.self_amount, 0) AS self_amount, " UNIT ", nullif(t.parent_id, 0) AS parent_id,"
        " nullif(t.function_id, 0) AS function_id, " ERROR_OF(
            "total") " AS total_error, " ERROR_OF("self") " AS self_error $TOTAL_GROWTH $SELF_GROWTH FROM stacks AS "
                                                          "t" AMOUNTS("metric_stacks",
                                                                      "stack_id") " OR $IS_DEFAULT AND NOT "
                                                                                  "t.has_only_metrics)",
    [METRIC_OF_EDGES] =
        "SELECT $RUN AS run_id, caller.name AS caller, callee.name AS callee, nullif(e.file, '') AS file,"
        " nullif(e.line, 0) AS line, " KNOWN_CALLS
        " AS calls, iif($GROWTH, coalesce(a.total_amount, 0), nullif(a.total_amount, 0)) AS total_amount, " UNIT ","
        " nullif(e.caller_id, 0) AS caller_id, e.callee_id, t.id AS edge_id, " ERROR_OF(
            "total") " AS total_error $TOTAL_GROWTH"
                     " FROM (SELECT caller_id, callee_id, line, file FROM metric_edges WHERE run_id = $RUN"
                     "  AND metric_id IN ($ID, $GROWTH) AND total_amount"
                     "  UNION SELECT caller_id, callee_id, line, file FROM edges WHERE run_id = $RUN AND $IS_DEFAULT) "
                     "AS e" OWN_ROWS("metric_edges", "a", "$ID") SAME_EDGE("a", "e")
                         OWN_ROWS("metric_edges", "g", "$GROWTH")
                             SAME_EDGE("g", "e") " LEFT JOIN edges AS t ON t.run_id = $RUN" SAME_EDGE(
                                 "t", "e") " JOIN functions AS callee ON callee.id = e.callee_id LEFT JOIN functions "
                                           "AS caller ON caller.id = e.caller_id",
    [METRIC_OF_LINES] =
        "SELECT run_id, file, line, function, self_amount, unit, function_id, self_error FROM line_metrics"
        " WHERE run_id = $RUN AND metric = (SELECT name FROM run_metrics WHERE id = $ID)",
};

const char *metric_rows(const ChosenMetric *metric, MetricRows kind) {
    g_autoptr(GString) sql = g_string_new(row_queries[kind]);
    g_string_replace(sql, "$TOTAL_GROWTH", metric->growth_id ? ", coalesce(g.total_amount, 0) AS total_growth" : "", 0);
    g_string_replace(sql, "$SELF_GROWTH", metric->growth_id ? ", coalesce(g.self_amount, 0) AS self_growth" : "", 0);
    const struct {
        const char *name;
        int64_t value;
    } numbers[] = {{"$RUN", metric->run},
                   {"$ID", metric->id},
                   {"$GROWTH", metric->growth_id},
                   {"$IS_DEFAULT", metric->is_default},
                   {"$HAS_CALLERS", metric->has_callers}};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        g_string_replace(sql, numbers[i].name, sql_format("%ld", numbers[i].value), 0);
    return sql_format("(%s)", sql->str);
}

CellKind metric_cell(const ChosenMetric *metric) {
    return g_strcmp0(metric->unit, "bytes") == 0 ? CELL_BYTES : CELL_NUMBER;
}

char *metric_format(const ChosenMetric *metric, int64_t amount) {
    return metric_cell(metric) == CELL_BYTES ? format_bytes(amount) : g_strdup_printf("%ld", amount);
}

void metric_describe(const ChosenMetric *metric, GString *remarks) {
    if (!metric->name || metric->is_default) /* which the import's own note describes */
        return;
    g_autofree char *amount = metric_format(metric, metric->amount), *error = metric_format(metric, metric->error);
    g_string_append_printf(remarks, "; %s%s, %s%s", metric->name, metric->growth_id ? " at the window's end" : "",
                           metric->error ? "~" : "", amount);
    if (metric->error)
        g_string_append_printf(remarks, " +/- %s", error);
    g_string_append(remarks, metric->adds_up ? " in all" : " in the largest process");
    g_autofree char *growth = metric_format(metric, metric->growth);
    if (metric->growth_id)
        g_string_append_printf(remarks, ", after a growth of %s%s", metric->is_estimated ? "~" : "", growth);
    if (!metric->adds_up)
        g_string_append(remarks, "; each row is the most in any one process, so the rows do not add up");
    if (!metric->has_callers)
        g_string_append(remarks, "; sampled without callers");
}
