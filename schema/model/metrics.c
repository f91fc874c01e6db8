#include "schema/model/metrics.h"

#include "schema/model/stacks.h"

enum { MOST_CALLS_WITH_SITES = 1 << 20 };

static const char *const rule_names[] = {[METRIC_SUM] = "sum", [METRIC_LEVEL] = "level", [METRIC_PEAK] = "peak"};

const char *metrics_rule_name(MetricRule rule) { return rule_names[rule]; }

MetricRule metrics_rule_of_name(const char *name) {
    MetricRule rule = METRIC_PEAK;
    while (rule != METRIC_SUM && g_strcmp0(name, rule_names[rule]) != 0)
        rule--;
    return rule;
}

static bool same_place(SourceLine one, SourceLine other) { return one.file == other.file && one.line == other.line; }

static guint hash_call(const void *key) {
    const MetricCall *call = key;
    return run_hash((uintptr_t)call->parent + (uint64_t)call->site.line, (uintptr_t)call->callee);
}

static gboolean same_call(const void *one, const void *other) {
    const MetricCall *a = one, *b = other;
    return a->parent == b->parent && a->caller == b->caller && a->callee == b->callee && same_place(a->site, b->site);
}

static guint hash_entry(const void *key) {
    const MetricEntry *entry = key;
    return run_hash((uintptr_t)entry->stack + (uint64_t)entry->place.line, (uintptr_t)entry->calls);
}

static gboolean same_entry(const void *one, const void *other) {
    const MetricEntry *a = one, *b = other;
    return a->stack == b->stack && a->calls == b->calls && a->host == b->host && same_place(a->place, b->place) &&
           same_place(a->host_place, b->host_place);
}

static void free_peak(void *peak) {
    g_array_unref(((MetricPeak *)peak)->entries);
    g_free(peak);
}

static void free_metric(void *metric) {
    g_hash_table_unref(((RunMetric *)metric)->unstored);
    g_hash_table_unref(((RunMetric *)metric)->unstored_peaks);
    g_free(metric);
}

Metrics *metrics_new(void) {
    Metrics metrics = {.all = g_ptr_array_new_with_free_func(free_metric),
                       .calls = g_hash_table_new_full(hash_call, same_call, g_free, NULL),
                       .calls_by_stack = g_hash_table_new(NULL, NULL)};
    return g_memdup2(&metrics, sizeof metrics);
}

void metrics_free(Metrics *metrics) {
    g_ptr_array_unref(metrics->all);
    g_hash_table_unref(metrics->calls);
    g_hash_table_unref(metrics->calls_by_stack);
    g_free(metrics);
}

RunMetric *metrics_declare(Run *run, const char *name, const char *unit, MetricRule rule) {
    GPtrArray *all = run->metrics->all;
    name = run_text(run, name);
    for (guint i = 0; i < all->len; i++)
        if (((RunMetric *)all->pdata[i])->name == name)
            return all->pdata[i];
    RunMetric metric = {.name = name,
                        .unit = run_text(run, unit),
                        .rule = rule,
                        .unstored = g_hash_table_new_full(hash_entry, same_entry, g_free, NULL),
                        .unstored_peaks = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_peak, NULL)};
    g_ptr_array_add(all, g_memdup2(&metric, sizeof metric));
    return all->pdata[all->len - 1];
}

RunMetric *metrics_declare_event(Run *run, const char *event, const char *unit) {
    g_autofree char *name = g_strdelimit(g_strdup(event), "-", '_');
    RunMetric *metric = metrics_declare(run, name, unit, METRIC_SUM);
    metric->event = run_text(run, event);
    return metric;
}

/* NULL if the run has too many already. */
static const MetricCall *calls_with_sites(Run *run, const MetricFrame *frames, size_t count) {
    GHashTable *all = run->metrics->calls;
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    const MetricCall *calls = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!g_hash_table_add(open, frames[i].function))
            continue;
        MetricFrame caller = i ? frames[i - 1] : (MetricFrame){0};
        MetricCall call = {
            calls, caller.function, frames[i].function, {run_text(run, caller.line.file), caller.line.line}};
        if (g_hash_table_size(all) >= MOST_CALLS_WITH_SITES && !g_hash_table_contains(all, &call))
            return NULL;
        calls = run_find_or_copy(all, &call, sizeof call);
    }
    return calls;
}

static const MetricCall *calls_of_stack(Metrics *metrics, RunStack *stack) {
    const MetricCall *calls = NULL;
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    for (; stack && !(calls = g_hash_table_lookup(metrics->calls_by_stack, stack)); stack = stack->parent)
        g_ptr_array_add(unknown, stack);
    for (guint i = unknown->len; i-- > 0;) {
        stack = unknown->pdata[i];
        MetricCall call = {calls, stack->parent ? stack->parent->function : NULL, stack->function, {0}};
        if (stack->function && !stack->is_repeat)
            calls = run_find_or_copy(metrics->calls, &call, sizeof call);
        g_hash_table_insert(metrics->calls_by_stack, stack, (void *)calls);
    }
    return calls;
}

MetricEntry metrics_entry(Run *run, const MetricFrame *frames, size_t count, bool is_whole) {
    g_autofree RunFunction **functions = g_new(RunFunction *, count);
    for (size_t i = 0; i < count; i++)
        functions[i] = frames[i].function;
    SourceLine place = frames[count - 1].line;
    RunStack *root = is_whole ? NULL : run_stack_for_metrics(run, NULL, (RunFunction *[]){NULL}, 1);
    return (MetricEntry){.stack = run_stack_for_metrics(run, root, functions, count),
                         .place = {run_text(run, place.file), place.line},
                         .calls = calls_with_sites(run, frames, count)};
}

static MetricEntry completed(Run *run, MetricEntry entry) {
    if (!entry.calls) {
        entry.place.file = run_text(run, entry.place.file);
        entry.calls = calls_of_stack(run->metrics, entry.stack);
    }
    return entry;
}

void metrics_add(Run *run, RunMetric *metric, MetricEntry entry) {
    if (!entry.amount && entry.variance == 0 && !entry.samples)
        return;
    entry = completed(run, entry);
    MetricEntry *sum = g_hash_table_lookup(metric->unstored, &entry);
    if (!sum) {
        g_hash_table_add(metric->unstored, g_memdup2(&entry, sizeof entry));
        return;
    }
    sum->amount = add_capped(sum->amount, entry.amount);
    sum->variance += entry.variance;
    sum->samples = add_capped(sum->samples, entry.samples);
}

void metrics_set_peak(Run *run, RunMetric *metric, int64_t process_key, const MetricEntry *entries, size_t count,
                      bool is_final) {
    MetricPeak peak = {process_key, g_array_sized_new(FALSE, FALSE, sizeof *entries, (guint)count), is_final};
    for (size_t i = 0; i < count; i++) {
        MetricEntry entry = completed(run, entries[i]);
        g_array_append_val(peak.entries, entry);
    }
    g_hash_table_add(metric->unstored_peaks, g_memdup2(&peak, sizeof peak));
}

GPtrArray *metrics_unstored(const RunMetric *metric) {
    GPtrArray *entries = g_ptr_array_sized_new(g_hash_table_size(metric->unstored));
    GHashTableIter all;
    g_hash_table_iter_init(&all, metric->unstored);
    for (void *entry; g_hash_table_iter_next(&all, &entry, NULL);)
        g_ptr_array_add(entries, entry);
    return entries;
}

void metrics_mark_stored(Metrics *metrics) {
    for (guint i = 0; i < metrics->all->len; i++) {
        RunMetric *metric = metrics->all->pdata[i];
        g_hash_table_remove_all(metric->unstored);
        g_hash_table_remove_all(metric->unstored_peaks);
    }
}
