#include "schema/model/latency.h"

enum { JITTER_NS = 20, MOST_UNSTORED = 4 * WIRE_BUCKETS };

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

void latency_merge(GArray *buckets) {
    merge(buckets, has_same_number);
    g_array_sort(buckets, by_duration);
}

void latency_merge_across_clocks(GArray *buckets) {
    g_array_sort(buckets, by_duration);
    merge(buckets, has_same_number_and_duration);
    g_array_sort(buckets, by_duration);
    /* Numbers from clocks of different rates are out of order, and a drawing goes by them. */
    Bucket *all = (Bucket *)buckets->data;
    for (guint i = 1; i < buckets->len; i++)
        all[i].number = MAX(all[i].number, all[i - 1].number);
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

/* Until they are stored, negative numbers tell these buckets from the others. */
void latency_add_long_call(Run *run, RunFunction *function, int64_t ns) {
    uint32_t bucket = wire_bucket((uint64_t)ns);
    latency_add(
        run, function,
        (Bucket){-(int64_t)bucket, (int64_t)wire_bucket_start(bucket), (int64_t)wire_bucket_start(bucket + 1), 1});
}
