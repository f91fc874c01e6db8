#include "client/profctl/analysis/sum/metrics.h"

#include "client/profctl/analysis/metric_name.sql.h"
#include "client/profctl/analysis/sum/metrics.sql.h"
#include "schema/store/metric_changes.h"
#include "schema/store/metric_rows.h"
#include "schema/store/tables.h"

/* The stacks and functions that were needed so far, with the ids that they have in the file. */
typedef struct {
    Database *database;
    Run *run;
    GHashTable *stacks;
    bool keeps_stacks;
} Parts;

static RunFunction *find_function(Parts *parts, int64_t id) {
    RunFunction *function =
        run_function(parts->run, run_module(parts->run, "", NULL), (uint64_t)id, "", (SourceLine){0});
    function->row.id = id;
    return function;
}

static RunStack *find_stack(Parts *parts, int64_t id) {
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(int64_t[2]));
    RunStack *stack = NULL;
    while (id && !(stack = g_hash_table_lookup(parts->stacks, GSIZE_TO_POINTER(id)))) {
        int64_t ids[2] = {id};
        sqlite3_stmt *row = database_query(parts->database, sql_stack, sql_named(":id", SQL_INT(id)));
        for (id = 0; database_next_row(parts->database, row); id = sqlite3_column_int64(row, 0))
            ids[1] = sqlite3_column_int64(row, 1);
        g_array_append_vals(missing, ids, 1);
    }
    for (guint i = missing->len; i-- > 0;) {
        const int64_t *ids = (const int64_t *)missing->data + 2 * (size_t)i;
        RunStack wanted = {.row.id = ids[0], .parent = stack, .function = ids[1] ? find_function(parts, ids[1]) : NULL};
        for (; stack && !wanted.is_repeat; stack = stack->parent)
            wanted.is_repeat = stack->function == wanted.function;
        stack = run_find_or_add_stack(parts->run, wanted);
        g_hash_table_insert(parts->stacks, GSIZE_TO_POINTER(ids[0]), stack);
    }
    return stack;
}

typedef struct {
    MetricId id;
    bool is_level;
} CutMetric;

static Figures *add_up_changes(Database *database, MetricId metric, const char *intervals) {
    Figures *figures = figures_new();
    sqlite3_stmt *row =
        database_query(database, sql_fill(sql_changes, "intervals", intervals),
                       sql_named(":run", SQL_INT(metric.run_id)), sql_named(":metric", SQL_INT(metric.id)));
    while (database_next_row(database, row))
        figures_add_packed(figures, sqlite3_column_value(row, 0));
    return figures;
}

static void spread(Parts *parts, RunMetric *metric, MetricId into) {
    g_autoptr(GPtrArray) entries = metrics_unstored(metric);
    g_auto(MetricTotals) totals = metric_totals_of(entries);
    if (!parts->keeps_stacks)
        g_hash_table_remove_all(totals.stacks);
    metric_rows_add(parts->database, "cut_", into, &totals);
    g_hash_table_remove_all(metric->unstored);
}

/* Adds the changes times `sign` to the entries of `metric`, or for a function straight to its row. */
static void add_changes(Parts *parts, RunMetric *metric, MetricId into, Figures *changes, int sign) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, changes);
    for (const FigureRow *row; g_hash_table_iter_next(&all, (void **)&row, NULL);) {
        MetricEntry entry = {.amount = sign * (int64_t)row->values[CHANGE_AMOUNT],
                             .variance = sign * metric_changes_variance(row)};
        if (row->subject == OF_STACK && (entry.stack = find_stack(parts, row->id)))
            metrics_add(parts->run, metric, entry);
        else if (row->subject == OF_FUNCTION)
            database_run(parts->database, sql_add_to_function, sql_named(":run", SQL_INT(into.run_id)),
                         sql_named(":metric", SQL_INT(into.id)), sql_named(":function", SQL_INT(row->id)),
                         sql_named(":amount", SQL_INT(entry.amount)), sql_named(":variance", SQL_REAL(entry.variance)));
    }
}

/* It may be left with a variance, since those of intervals are rounded. */
static gboolean is_empty(void *entry, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data) {
    return !((const MetricEntry *)entry)->amount;
}

/* A level is found backwards from its latest value, which needs no interval that the size cap has removed. */
static void cut_level(Parts *parts, RunMetric *metric, MetricId id) {
    Database *database = parts->database;
    sqlite3_stmt *row = database_query(database, sql_latest_levels, sql_named(":run", SQL_INT(id.run_id)),
                                       sql_named(":metric", SQL_INT(id.id)));
    while (database_next_row(database, row))
        metrics_add(parts->run, metric,
                    (MetricEntry){.stack = find_stack(parts, sqlite3_column_int64(row, 0)),
                                  .amount = sqlite3_column_int64(row, 1),
                                  .variance = sqlite3_column_double(row, 2)});
    g_autoptr(Figures) later = add_up_changes(database, id, sql_intervals_after);
    add_changes(parts, metric, id, later, -1);
    g_hash_table_foreach_remove(metric->unstored, is_empty, NULL);
    spread(parts, metric, id);
}

static void cut_metric(Parts *parts, CutMetric cut) {
    RunMetric *metric = metrics_declare(parts->run, "", "", METRIC_LEVEL);
    MetricId into = {cut.id.run_id, cut.is_level ? -cut.id.id : cut.id.id};
    g_autoptr(Figures) changes = add_up_changes(parts->database, cut.id, sql_intervals_inside);
    add_changes(parts, metric, into, changes, 1);
    spread(parts, metric, into);
    if (cut.is_level)
        cut_level(parts, metric, cut.id);
}

void metrics_cut_only(Database *database, const char *name) {
    database_run(database, sql_want_metric, sql_named(":name", SQL_TEXT(name)));
}

void metrics_cut_without_stacks(Database *database) { database_run_script(database, sql_want_no_stacks); }

static bool has_table(Database *database, const char *table) {
    return database_integer(database, sql_has_table, sql_named(":table", SQL_TEXT(table)));
}

static void drop_unwanted(Database *database) {
    if (!has_table(database, "wanted_metric"))
        return;
    const char *name = NULL;
    for (sqlite3_stmt *row = database_query(database, sql_wanted_metric); database_next_row(database, row);)
        name = sql_lasting_text(row, 0);
    database_run(database, sql_fill(sql_drop_unwanted, "is_named", sql_metric_is_named),
                 sql_named(":name", SQL_TEXT(name)));
}

void metrics_cut(Database *database) {
    static const char *const tables[] = {"run_metrics", "metric_functions", "metric_stacks", "metric_edges",
                                         "metric_lines"};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autoptr(GString) definition = g_string_new(tables_find(tables[i])->definition);
        g_string_replace(definition, "CREATE TABLE ", "CREATE TEMP TABLE cut_", 1);
        database_run_script(database, definition->str);
    }
    database_run(database, sql_list_metrics, sql_named(":growth_part", SQL_INT(PART_GROWTH)));
    drop_unwanted(database);
    bool keeps_stacks = !has_table(database, "unwanted_stacks");
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(CutMetric));
    sqlite3_stmt *row = database_query(database, sql_metrics_to_cut);
    while (database_next_row(database, row)) {
        CutMetric cut = {{sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)}, sqlite3_column_int(row, 2)};
        g_array_append_val(all, cut);
    }
    for (guint i = 0; i < all->len;) {
        g_autoptr(Run) run = run_new(&(WireUuid){0}, 0);
        g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
        int64_t run_id = g_array_index(all, CutMetric, i).id.run_id;
        for (; i < all->len && g_array_index(all, CutMetric, i).id.run_id == run_id; i++)
            cut_metric(&(Parts){database, run, stacks, keeps_stacks}, g_array_index(all, CutMetric, i));
    }
}
