#include "schema/store/metric_changes.h"

#include <math.h>

static const double LARGE_VARIANCE = 1e12;

double metric_changes_variance(const FigureRow *row) {
    return (double)(int64_t)row->values[CHANGE_VARIANCE] +
           LARGE_VARIANCE * (double)(int64_t)row->values[CHANGE_LARGE_VARIANCE];
}

static void add(Figures *figures, Subject subject, int64_t id, const MetricEntry *entry, int sign) {
    uint64_t *values = figures_of(figures, subject, id), times = (uint64_t)sign;
    values[CHANGE_AMOUNT] += times * (uint64_t)entry->amount;
    values[CHANGE_VARIANCE] += times * (uint64_t)llround(fmod(entry->variance, LARGE_VARIANCE));
    values[CHANGE_LARGE_VARIANCE] += times * (uint64_t)llround(trunc(entry->variance / LARGE_VARIANCE));
}

static void write_metric(Database *database, const RunMetric *metric, int64_t interval_id) {
    g_autoptr(Figures) figures = figures_new();
    int64_t amount = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, metric->unstored);
    for (const MetricEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);) {
        amount = add_capped(amount, entry->amount);
        add(figures, OF_STACK, entry->stack->row.id, entry, 1);
        if (entry->host) {
            add(figures, OF_FUNCTION, entry->host->row.id, entry, 1);
            add(figures, OF_FUNCTION, entry->stack->function->row.id, entry, -1);
        }
    }
    g_autoptr(GByteArray) packed = figures_pack(figures);
    if (packed->len)
        database_run(database,
                     "INSERT INTO interval_metrics (interval_id, metric_id, amount, packed) VALUES (?1, ?2, ?3, ?4)"
                     " ON CONFLICT DO UPDATE SET amount = amount + ?3,"
                     " packed = (SELECT sum_packed(part) FROM (SELECT packed AS part UNION ALL SELECT ?4))",
                     SQL_INT(interval_id), SQL_INT(metric->id), SQL_INT(amount), SQL_BLOB(packed->data, packed->len));
}

void metric_changes_write(Database *database, const Run *run, int64_t interval_id) {
    for (guint i = 0; i < run->metrics->all->len; i++)
        write_metric(database, run->metrics->all->pdata[i], interval_id);
}

bool metric_changes_exist(const Run *run) {
    for (guint i = 0; i < run->metrics->all->len; i++)
        if (g_hash_table_size(((const RunMetric *)run->metrics->all->pdata[i])->unstored))
            return true;
    return false;
}
