#include "client/profctl/analysis/explain/spread.h"

/* An interrupt or a cold cache adds this much to any call. */
enum { JITTER_NS = 20000, LONG_CALL_NS = 1000000 };

static int64_t middle(const Bucket *bucket) { return (bucket->low_ns + bucket->high_ns) / 2; }

int64_t spread_percentile(const Spread *spread, int percent) {
    int64_t so_far = 0;
    for (guint i = 0; i < spread->buckets->len; i++) {
        const Bucket *bucket = &g_array_index(spread->buckets, Bucket, i);
        so_far += bucket->is_found ? 0 : bucket->calls;
        if (so_far * 100 >= spread->calls * percent)
            return middle(bucket);
    }
    return 0;
}

/* 0 unless its calls are slow. */
static double extra_in(const Spread *spread, const Bucket *bucket) {
    return bucket->low_ns < spread->slow_ns ? 0 : (double)bucket->calls * (double)(middle(bucket) - spread->typical_ns);
}

void spread_set_typical(Spread *spread, int64_t typical_ns) {
    spread->typical_ns = typical_ns;
    spread->slow_ns = typical_ns + MAX(CLAMP(typical_ns, JITTER_NS, LONG_CALL_NS), typical_ns / 2);
    spread->slow_calls = 0;
    spread->extra_ns = 0;
    for (guint i = 0; i < spread->buckets->len; i++) {
        const Bucket *bucket = &g_array_index(spread->buckets, Bucket, i);
        if (bucket->low_ns < spread->slow_ns)
            spread->slow_ns = MAX(spread->slow_ns, bucket->high_ns);
        else
            spread->slow_calls += bucket->calls;
        spread->extra_ns += extra_in(spread, bucket);
    }
}

Spread spread_read(const Program *program, const Function *function) {
    Spread spread = {.buckets = g_array_new(FALSE, FALSE, sizeof(Bucket))};
    sqlite3_stmt *row = database_query(
        program->database,
        "SELECT low_ns, high_ns, b.calls, b.estimated AND timed_calls NOT NULL, p50_ns, timed_calls IS NULL"
        " FROM function_latency JOIN latency_buckets AS b USING (function_id) WHERE function_id = ? ORDER BY low_ns",
        SQL_INT(function->id));
    int64_t median_ns = 0;
    while (database_next_row(program->database, row)) {
        Bucket bucket = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2),
                         sqlite3_column_int(row, 3)};
        g_array_append_val(spread.buckets, bucket);
        spread.calls += bucket.is_found ? 0 : bucket.calls;
        median_ns = sqlite3_column_int64(row, 4);
        spread.is_partial = function->is_estimated && !sqlite3_column_int(row, 5);
    }
    spread_set_typical(&spread, median_ns);
    return spread;
}

void spread_clear(Spread *spread) { g_clear_pointer(&spread->buckets, g_array_unref); }
