#include "schema/store/latency.h"

#include <stdio.h>
#include <string.h>

enum { JITTER_NS = 20, MOST_UNSTORED = 4 * WIRE_BUCKETS, FIELDS = sizeof(Bucket) / sizeof(int64_t) };

static int by_number(const void *one, const void *other) {
    const Bucket *a = one, *b = other;
    return (a->number > b->number) - (a->number < b->number);
}

static int by_duration(const void *one, const void *other) {
    const Bucket *a = one, *b = other;
    return (a->low_ns + a->high_ns > b->low_ns + b->high_ns) - (a->low_ns + a->high_ns < b->low_ns + b->high_ns);
}

static bool has_same_number(const Bucket *a, const Bucket *b) { return a->number == b->number; }

/* On another machine the same number may stand for another duration. */
static bool has_same_number_and_duration(const Bucket *a, const Bucket *b) {
    return a->number == b->number && ABS(a->high_ns - b->high_ns) <= a->high_ns / 200 + JITTER_NS;
}

static void merge(GArray *buckets, bool (*is_same)(const Bucket *, const Bucket *)) {
    g_array_sort(buckets, by_number);
    Bucket *all = (Bucket *)buckets->data;
    guint count = 0;
    for (guint i = 0; i < buckets->len; i++)
        if (count && is_same(&all[count - 1], &all[i]))
            all[count - 1].calls = add_capped(all[count - 1].calls, all[i].calls);
        else
            all[count++] = all[i];
    g_array_set_size(buckets, count);
}

void latency_add(Run *run, RunFunction *function, Bucket added) {
    if (!function->unstored_buckets) {
        function->unstored_buckets = g_array_new(FALSE, FALSE, sizeof added);
        g_ptr_array_add(run->functions_with_buckets, function);
    }
    g_array_append_val(function->unstored_buckets, added);
    if (function->unstored_buckets->len >= MOST_UNSTORED)
        merge(function->unstored_buckets, has_same_number);
}

static void parse_buckets(const char *text, GArray *buckets) {
    int64_t fields[FIELDS];
    size_t count = 0;
    for (char *at = (char *)text; (at = strpbrk(at, G_CSET_DIGITS));) {
        fields[count++ % FIELDS] = g_ascii_strtoll(at, &at, 10);
        if (count % FIELDS == 0)
            g_array_append_vals(buckets, fields, 1);
    }
}

GArray *latency_read(Database *database, int64_t function_id) {
    GArray *buckets = g_array_new(FALSE, FALSE, sizeof(Bucket));
    sqlite3_stmt *row =
        database_query(database, "SELECT buckets FROM histograms WHERE function_id = ?", SQL_INT(function_id));
    while (database_next_row(database, row))
        parse_buckets((const char *)sqlite3_column_text(row, 0), buckets);
    return buckets;
}

/* The middle of the bucket that holds the call of this rank. */
static SqlValue percentile(const GArray *buckets, double all_calls, double per_mille) {
    const Bucket *bucket = (const Bucket *)buckets->data, *last = bucket + buckets->len - 1;
    double so_far = (double)bucket->calls;
    while (bucket < last && so_far * 1000 < all_calls * per_mille)
        so_far += (double)(++bucket)->calls;
    return SQL_INT((bucket->low_ns + bucket->high_ns) / 2);
}

static void write_buckets(Database *database, int64_t function_id, const GArray *buckets) {
    g_autoptr(GString) text = g_string_new(NULL);
    double calls = 0;
    for (guint i = 0; i < buckets->len; i++) {
        const Bucket *bucket = &g_array_index(buckets, Bucket, i);
        char field[FIELDS * 24];
        snprintf(field, sizeof field, "%c[%ld,%ld,%ld,%ld]", i ? ',' : '[', bucket->number, bucket->low_ns,
                 bucket->high_ns, bucket->calls);
        g_string_append(text, field);
        calls += (double)bucket->calls;
    }
    g_string_append_c(text, ']');
    database_run(database,
                 "INSERT OR REPLACE INTO histograms (function_id, p50_ns, p90_ns, p99_ns, p999_ns, buckets)"
                 " VALUES (?, ?, ?, ?, ?, ?)",
                 SQL_INT(function_id), percentile(buckets, calls, 500), percentile(buckets, calls, 900),
                 percentile(buckets, calls, 990), percentile(buckets, calls, 999), SQL_TEXT(text->str));
}

static void write_histogram(Database *database, const RunFunction *function) {
    g_autoptr(GArray) buckets = latency_read(database, function->row.id);
    g_array_append_vals(buckets, function->unstored_buckets->data, function->unstored_buckets->len);
    merge(buckets, has_same_number);
    g_array_sort(buckets, by_duration);
    write_buckets(database, function->row.id, buckets);
}

void latency_write_sum(Database *database, int64_t function_id, const char *histograms) {
    g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(Bucket));
    parse_buckets(histograms, buckets);
    if (buckets->len == 0)
        return;
    g_array_sort(buckets, by_duration);
    merge(buckets, has_same_number_and_duration);
    g_array_sort(buckets, by_duration);
    /* Numbers from clocks of different rates are out of order, and a drawing goes by them. */
    Bucket *all = (Bucket *)buckets->data;
    for (guint i = 1; i < buckets->len; i++)
        all[i].number = MAX(all[i].number, all[i - 1].number);
    write_buckets(database, function_id, buckets);
}

void latency_write(Database *database, const Run *run) {
    for (guint i = 0; i < run->functions_with_buckets->len; i++)
        write_histogram(database, run->functions_with_buckets->pdata[i]);
}
