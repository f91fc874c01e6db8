/* A peak is stored in parts, since a process's figures may fall when it reaches a new peak: one part for each process
 * that still runs, and one for all that have ended. The whole is the largest of them, row by row. When no process runs,
 * only the whole is left. */
#include "schema/store/metric_rows.h"
#include "schema/store/parts.h"

static int64_t find_part(Database *database, const Run *run, const RunMetric *metric, MetricPart part, int64_t key) {
    return database_integer(database,
                            "SELECT id FROM run_metrics WHERE run_id = ? AND name = ? AND part = ? AND process_key = ?",
                            SQL_INT(run->id), SQL_TEXT(metric->name), SQL_INT(part), SQL_INT(key));
}

static MetricId part_of(Database *database, const Run *run, const RunMetric *metric, MetricPart part, int64_t key) {
    database_run(database,
                 "INSERT OR IGNORE INTO run_metrics (run_id, name, part, process_key, unit, rule, event, has_callers,"
                 " is_default) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 SQL_INT(run->id), SQL_TEXT(metric->name), SQL_INT(part), SQL_INT(key), SQL_TEXT(metric->unit),
                 SQL_TEXT(metrics_rule_name(metric->rule)), SQL_TEXT(metric->event), SQL_INT(!metric->lacks_callers),
                 SQL_INT(metric->is_default));
    return (MetricId){run->id, find_part(database, run, metric, part, key)};
}

static void delete_part(Database *database, MetricId part) {
    metric_rows_delete(database, part);
    database_run(database, "DELETE FROM run_metrics WHERE id = ?", SQL_INT(part.id));
}

static void add_entries(Database *database, MetricId metric, const GPtrArray *entries) {
    g_auto(MetricTotals) totals = metric_totals_of(entries);
    metric_rows_add(database, "", metric, &totals);
}

static void write_peak(Database *database, const Run *run, const RunMetric *metric, const MetricPeak *peak,
                       MetricId ended) {
    MetricId own = part_of(database, run, metric, PART_RUNNING, peak->process_key);
    g_autoptr(GPtrArray) entries = g_ptr_array_sized_new(peak->entries->len);
    for (guint i = 0; i < peak->entries->len; i++)
        g_ptr_array_add(entries, &g_array_index(peak->entries, MetricEntry, i));
    metric_rows_delete(database, own);
    add_entries(database, own, entries);
    if (!peak->is_final)
        return;
    metric_rows_raise(database, ended, own.id);
    delete_part(database, own);
}

static void write_peaks(Database *database, const Run *run, const RunMetric *metric) {
    MetricId whole = {run->id, metric->id};
    bool had_parts = find_part(database, run, metric, PART_ENDED, 0);
    MetricId ended = part_of(database, run, metric, PART_ENDED, 0);
    if (!had_parts)
        metric_rows_raise(database, ended, whole.id);
    GHashTableIter all;
    g_hash_table_iter_init(&all, metric->unstored_peaks);
    for (const MetricPeak *peak; g_hash_table_iter_next(&all, (void **)&peak, NULL);)
        write_peak(database, run, metric, peak, ended);
    metric_rows_delete(database, whole);
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(int64_t));
    sqlite3_stmt *row = database_query(database, "SELECT id FROM run_metrics WHERE run_id = ? AND name = ? AND part",
                                       SQL_INT(run->id), SQL_TEXT(metric->name));
    while (database_next_row(database, row))
        g_array_append_vals(parts, &(int64_t){sqlite3_column_int64(row, 0)}, 1);
    for (guint i = 0; i < parts->len; i++)
        metric_rows_raise(database, whole, g_array_index(parts, int64_t, i));
    if (parts->len == 1)
        delete_part(database, ended);
}

static void write_changes(Database *database, const Run *run, const RunMetric *metric) {
    g_autoptr(GPtrArray) entries = metrics_unstored(metric);
    add_entries(database, (MetricId){run->id, metric->id}, entries);
}

void metrics_write(Writer *writer, const Run *run) {
    Database *database = writer->database;
    for (guint i = 0; i < run->metrics->all->len; i++) {
        RunMetric *metric = run->metrics->all->pdata[i];
        if (!metric->id)
            writer_set_id(writer, &metric->id, part_of(database, run, metric, PART_WHOLE, 0).id);
        if (g_hash_table_size(metric->unstored))
            write_changes(database, run, metric);
        if (g_hash_table_size(metric->unstored_peaks))
            write_peaks(database, run, metric);
    }
}
