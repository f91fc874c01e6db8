#include "client/profctl/analysis/metric.h"

#include "client/profctl/analysis/metric.sql.h"
#include "client/profctl/analysis/metric_name.sql.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/run_window.h"
#include "schema/common/units.h"
#include "schema/store/metric_rows.h"

static GArray *read_metrics(Database *database, int64_t run, const char *condition, const char *name) {
    GArray *all = g_array_new(TRUE, FALSE, sizeof(ChosenMetric));
    sqlite3_stmt *row =
        database_query(database, sql_fill(sql_metrics, "condition", condition), sql_named(":run", SQL_INT(run)),
                       sql_named(":name", SQL_TEXT(name)), sql_named(":growth_part", SQL_INT(PART_GROWTH)));
    while (database_next_row(database, row)) {
        ChosenMetric metric = {.name = sql_lasting_text(row, 0),
                               .unit = sql_lasting_text(row, 1),
                               .event = sql_lasting_text(row, 13),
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
    return first_metric(database, run, sql_metric_is_named, name);
}

static bool is_peak_in_window(Database *database, const char *name) {
    return run_window_of(database).is_open &&
           database_integer(database, sql_fill(sql_is_peak_in_sum, "is_named", sql_metric_is_named),
                            sql_named(":name", SQL_TEXT(name)));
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
    bool can_record = !has_heap && database_integer(database, sql_was_recorded, sql_named(":run", SQL_INT(run)));
    return database_check(database, error) &&
           fail(error, "%s has no metric '%s'; it has %s%s", run_name(database, run), name, known->str,
                can_record ? ". 'profctl record' adds more with --heap and --event" : "");
}

bool metric_choose(Database *database, int64_t run, const char *name, ChosenMetric *metric, GError **error) {
    *metric = name ? first_metric(database, run, sql_metric_is_named, name) : metric_default(database, run);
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

const char *metric_rows(const ChosenMetric *metric, MetricRows kind) {
    static const char *const queries[] = {[METRIC_OF_FUNCTIONS] = sql_functions,
                                          [METRIC_OF_STACKS] = sql_stacks,
                                          [METRIC_OF_EDGES] = sql_edges,
                                          [METRIC_OF_LINES] = sql_lines};
    const char *total_growth = metric->growth_id ? ", coalesce(g.total_amount, 0) AS total_growth" : "";
    const char *self_growth = metric->growth_id ? ", coalesce(g.self_amount, 0) AS self_growth" : "";
    return sql_format("(%s)", sql_fill(queries[kind], "run", sql_format("%ld", metric->run), "id",
                                       sql_format("%ld", metric->id), "growth", sql_format("%ld", metric->growth_id),
                                       "is_default", metric->is_default ? "1" : "0", "has_callers",
                                       metric->has_callers ? "1" : "0", "total_growth", total_growth, "self_growth",
                                       self_growth));
}

const char *metric_without_lines(Database *database, const ChosenMetric *metric) {
    int64_t amount = database_integer(database, sql_without_lines, sql_named(":run", SQL_INT(metric->run)),
                                      sql_named(":id", SQL_INT(metric->id)));
    if (!amount || !metric->adds_up)
        return NULL;
    g_autofree char *text = metric_format(metric, amount);
    return sql_format(
        "%s%s of %s is in code without lines, and so in no row; only code that was built with -g has lines",
        metric->error ? "~" : "", text, metric->name);
}

bool metric_is_bytes(const ChosenMetric *metric) { return g_strcmp0(metric->unit, "bytes") == 0; }

char *metric_format(const ChosenMetric *metric, int64_t amount) {
    return metric_is_bytes(metric) ? format_bytes(amount) : g_strdup_printf("%ld", amount);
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
