#include "schema/model/latency.h"
#include "schema/store/parts.h"

#include <stdio.h>
#include <string.h>

enum { FIELDS = sizeof(Bucket) / sizeof(int64_t) };

static void parse_buckets(const char *text, GArray *buckets) {
    int64_t fields[FIELDS];
    size_t count = 0;
    for (char *at = (char *)text; at && (at = strpbrk(at, G_CSET_DIGITS));) {
        fields[count++ % FIELDS] = g_ascii_strtoll(at, &at, 10);
        if (count % FIELDS == 0)
            g_array_append_vals(buckets, fields, 1);
    }
}

static GArray *read_buckets(Database *database, const char *sql, int64_t function_id) {
    GArray *buckets = g_array_new(FALSE, FALSE, sizeof(Bucket));
    sqlite3_stmt *row = database_query(database, sql, SQL_INT(function_id));
    while (database_next_row(database, row))
        parse_buckets((const char *)sqlite3_column_text(row, 0), buckets);
    return buckets;
}

GArray *latency_read(Database *database, int64_t function_id) {
    return read_buckets(database, "SELECT buckets FROM histograms WHERE function_id = ?", function_id);
}

typedef struct {
    const GArray *buckets;
    int64_t calls;
    int64_t longest_ns; /* 0 if unknown */
} Ranking;

/* The middle of the bucket that holds the call of this rank, or the longest call if the bucket ends with that. */
static SqlValue percentile(const Ranking *ranking, double per_mille) {
    if (!ranking->buckets->len)
        return SQL_INT(0);
    const Bucket *bucket = (const Bucket *)ranking->buckets->data, *last = bucket + ranking->buckets->len - 1;
    double so_far = (double)bucket->calls;
    while (bucket < last && so_far * 1000 < (double)ranking->calls * per_mille)
        so_far += (double)(++bucket)->calls;
    int64_t middle_ns = (bucket->low_ns + bucket->high_ns) / 2;
    return SQL_INT(ranking->longest_ns && ranking->longest_ns < middle_ns ? ranking->longest_ns : middle_ns);
}

static char *print_buckets(const GArray *buckets) {
    GString *text = g_string_new("[");
    for (guint i = 0; i < buckets->len; i++) {
        const Bucket *bucket = &g_array_index(buckets, Bucket, i);
        char field[FIELDS * 24];
        snprintf(field, sizeof field, "%s[%ld,%ld,%ld,%ld]", i ? "," : "", bucket->number, bucket->low_ns,
                 bucket->high_ns, bucket->calls);
        g_string_append(text, field);
    }
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

static void write_buckets(Database *database, int64_t function_id, const GArray *timed, GArray *found, bool is_scaled) {
    Ranking ranking = {
        .buckets = timed,
        .longest_ns = database_integer(database, "SELECT max_ns FROM functions WHERE id = ?", SQL_INT(function_id))};
    for (guint i = 0; i < timed->len; i++)
        ranking.calls = add_capped(ranking.calls, g_array_index(timed, Bucket, i).calls);
    latency_merge(found);
    g_autofree char *timed_text = print_buckets(timed);
    g_autofree char *found_text = found->len ? print_buckets(found) : NULL;
    database_run(database,
                 "INSERT OR REPLACE INTO histograms (function_id, p50_ns, p90_ns, p99_ns, p999_ns, buckets,"
                 " long_buckets, timed_calls) VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, -1))",
                 SQL_INT(function_id), percentile(&ranking, 500), percentile(&ranking, 900), percentile(&ranking, 990),
                 percentile(&ranking, 999), SQL_TEXT(timed_text), SQL_TEXT(found_text),
                 SQL_INT(is_scaled ? -1 : ranking.calls));
}

static void write_histogram(Database *database, const RunFunction *function) {
    g_autoptr(GArray) timed = latency_read(database, function->row.id);
    g_autoptr(GArray) found =
        read_buckets(database, "SELECT long_buckets FROM histograms WHERE function_id = ?", function->row.id);
    for (guint i = 0; i < function->unstored_buckets->len; i++) {
        Bucket bucket = g_array_index(function->unstored_buckets, Bucket, i);
        GArray *buckets = bucket.number < 0 ? found : timed;
        bucket.number = ABS(bucket.number);
        g_array_append_val(buckets, bucket);
    }
    latency_merge(timed);
    write_buckets(database, function->row.id, timed, found, false);
}

void latency_write_sum(Database *database, int64_t function_id, const char *timed, const char *found, bool is_scaled) {
    g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(Bucket));
    g_autoptr(GArray) long_buckets = g_array_new(FALSE, FALSE, sizeof(Bucket));
    parse_buckets(timed, buckets);
    parse_buckets(found, long_buckets);
    if (buckets->len + long_buckets->len == 0)
        return;
    latency_merge_across_clocks(buckets);
    write_buckets(database, function_id, buckets, long_buckets, is_scaled);
}

void latency_write(Database *database, const Run *run) {
    for (guint i = 0; i < run->functions_with_buckets->len; i++)
        write_histogram(database, run->functions_with_buckets->pdata[i]);
}
