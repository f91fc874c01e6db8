#include "schema/store/metric_rows.h"

typedef enum { STACKS, FUNCTIONS, EDGES, LINES, TABLES } Table;

/* In `values`, ?3 is the subject, ?4 the caller, ?5 and ?6 the place, and then come the total and the self amount. */
static const struct {
    const char *name, *keys, *values;
    bool has_total, has_self;
} tables[] = {
    [STACKS] = {"metric_stacks", "stack_id", "?3", true, true},
    [FUNCTIONS] = {"metric_functions", "function_id", "?3", true, true},
    [EDGES] = {"metric_edges", "callee_id, caller_id, line, file", "?3, ?4, ?5, ?6", true, false},
    [LINES] = {"metric_lines", "function_id, line, file", "?3, ?5, ?6", true, true},
};

/* What nothing is left of has no variance either, whatever the rounding of its changes. */
#define ADD                                                                                          \
    "@amount = @amount + excluded.@amount, @variance = iif(@amount + excluded.@amount, @variance + " \
    "excluded.@variance, 0)"
#define RAISE                                                                                                    \
    "@amount = max(@amount, excluded.@amount), @variance = iif(excluded.@amount > @amount, excluded.@variance, " \
    "@variance)"

/* Repeats `sql` for those of the total and the self amount that the table has, with total_ or self_ for @. */
static const char *for_amounts(Table table, const char *sql) {
    g_autoptr(GString) text = g_string_new(tables[table].has_total ? sql : "");
    g_string_replace(text, "@", "total_", 0);
    if (tables[table].has_self)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", sql);
    g_string_replace(text, "@", "self_", 0);
    return sql_format("%s", text->str);
}

static const char *insert_sql(const char *prefix, Table table) {
    bool has_samples = table == FUNCTIONS;
    const char *amounts = has_samples ? "?7, ?8, ?9, ?10, ?11, ?12" : table == EDGES ? "?7, ?8" : "?7, ?8, ?10, ?11";
    return sql_format(
        "INSERT INTO %s%s (run_id, metric_id, %s, %s) VALUES (?1, ?2, %s, %s) ON CONFLICT DO UPDATE SET %s", prefix,
        tables[table].name, tables[table].keys,
        for_amounts(table, has_samples ? "@amount, @variance, @samples" : "@amount, @variance"), tables[table].values,
        amounts, for_amounts(table, has_samples ? ADD ", @samples = @samples + excluded.@samples" : ADD));
}

static bool is_zero(MetricAmount amount) { return !amount.amount && amount.variance == 0 && !amount.samples; }

typedef struct {
    int64_t id;
    const MetricRow *row;
} KeyedRow;

static int by_id(const void *one, const void *other) {
    const KeyedRow *a = one, *b = other;
    return (a->id > b->id) - (a->id < b->id);
}

/* SQLite takes rows faster in the order of their keys. */
static GArray *in_order(GHashTable *rows) {
    GArray *keyed = g_array_sized_new(FALSE, FALSE, sizeof(KeyedRow), g_hash_table_size(rows));
    GHashTableIter all;
    g_hash_table_iter_init(&all, rows);
    for (const MetricRow *row; g_hash_table_iter_next(&all, (void **)&row, NULL);)
        g_array_append_vals(keyed, &(KeyedRow){((const RunRow *)row->subject)->id, row}, 1);
    g_array_sort(keyed, by_id);
    return keyed;
}

static void add_rows(Database *database, const char *prefix, MetricId metric, Table table, GHashTable *rows) {
    const char *sql = insert_sql(prefix, table);
    g_autoptr(GArray) keyed = in_order(rows);
    for (guint i = 0; i < keyed->len; i++) {
        const MetricRow *row = g_array_index(keyed, KeyedRow, i).row;
        if (table == STACKS || !is_zero(row->total) || !is_zero(row->self)) /* a stack's parent always has a row */
            database_run(database, sql, SQL_INT(metric.run_id), SQL_INT(metric.id),
                         SQL_INT(((const RunRow *)row->subject)->id), SQL_INT(row->caller ? row->caller->row.id : 0),
                         SQL_INT(row->place.line), SQL_TEXT(row->place.file ? row->place.file : ""),
                         SQL_INT(row->total.amount), SQL_REAL(row->total.variance), SQL_INT(row->total.samples),
                         SQL_INT(row->self.amount), SQL_REAL(row->self.variance), SQL_INT(row->self.samples));
    }
}

void metric_rows_add(Database *database, const char *prefix, MetricId metric, const MetricTotals *totals) {
    GHashTable *rows[] = {
        [STACKS] = totals->stacks, [FUNCTIONS] = totals->functions, [EDGES] = totals->edges, [LINES] = totals->lines};
    for (Table table = 0; table < TABLES; table++)
        add_rows(database, prefix, metric, table, rows[table]);
    database_run(
        database,
        sql_format("UPDATE %srun_metrics SET amount = amount + ?2, variance = iif(amount + ?2, variance + ?3, 0),"
                   " estimated = estimated OR ?4 WHERE id = ?1",
                   prefix),
        SQL_INT(metric.id), SQL_INT(totals->whole.amount), SQL_REAL(totals->whole.variance),
        SQL_INT(totals->is_estimated));
}

void metric_rows_raise(Database *database, MetricId metric, int64_t source_id) {
    for (Table table = 0; table < TABLES; table++) {
        const char *columns = sql_format("%s, %s", tables[table].keys, for_amounts(table, "@amount, @variance"));
        database_run(database,
                     sql_format("INSERT INTO %s (run_id, metric_id, %s) SELECT ?1, ?2, %s FROM %s"
                                " WHERE run_id = ?1 AND metric_id = ?3 ON CONFLICT DO UPDATE SET %s",
                                tables[table].name, columns, columns, tables[table].name, for_amounts(table, RAISE)),
                     SQL_INT(metric.run_id), SQL_INT(metric.id), SQL_INT(source_id));
    }
    database_run(
        database,
        "UPDATE run_metrics AS m SET (amount, variance, estimated) = (SELECT max(m.amount, amount),"
        " iif(amount > m.amount, variance, m.variance), m.estimated OR estimated FROM run_metrics WHERE id = ?2)"
        " WHERE id = ?1",
        SQL_INT(metric.id), SQL_INT(source_id));
}

void metric_rows_delete(Database *database, MetricId metric) {
    for (Table table = 0; table < TABLES; table++)
        database_run(database, sql_format("DELETE FROM %s WHERE run_id = ? AND metric_id = ?", tables[table].name),
                     SQL_INT(metric.run_id), SQL_INT(metric.id));
    database_run(database, "UPDATE run_metrics SET amount = 0, variance = 0, estimated = 0 WHERE id = ?",
                 SQL_INT(metric.id));
}
