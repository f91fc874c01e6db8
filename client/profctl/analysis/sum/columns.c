#include "client/profctl/analysis/sum/columns.h"

#define IF_ALL_KNOWN(aggregate) "iif(count(@) = count(*), " aggregate ", NULL)"
#define SUM IF_ALL_KNOWN("sum(@)")
#define MOST IF_ALL_KNOWN("max(@)")
#define MOST_KNOWN "max(@)"
#define LEAST_KNOWN "min(@)"
#define SHARED IF_ALL_KNOWN("iif(min(@) = max(@), min(@), NULL)")
#define NOTHING "NULL"
#define JOINED "replace(replace(group_concat(DISTINCT replace(nullif(@, ''), ',', char(1))), ',', '; '), char(1), ',')"
/* No calls where there are samples means that they were not counted. */
#define CALLS "iif(max(t.sampled AND @ = 0), 0, " SUM ")"

/* A metric says itself how it adds up. The largest peak brings its own variance along. */
#define IS_PEAK(id) "(SELECT rule = 'peak' FROM main.run_metrics WHERE id = t." id ")"
#define AMOUNT(id) "iif(" IS_PEAK(id) ", max(@), sum(@))"
#define VARIANCE(id, amount) \
    "iif(" IS_PEAK(id) ", substr(max(printf('%020d%!.17g', t." amount ", @)), 21) + 0.0, total(@))"

#define SPLIT_TIMES "total_ns self_ns wait_total_ns wait_self_ns preempted_total_ns preempted_self_ns"
#define METRIC_ROWS "metric_functions metric_stacks metric_edges metric_lines"

/* Each rule holds for the columns that it names, in the tables that it names. */
static const struct {
    const char *tables, *columns, *aggregate;
} rules[] = {
    {"run_records", "label command host sample_event sample_rate_hz imported_from clock_rate", SHARED},
    {"run_records", "started_at_ns has_ended is_timed is_watched", LEAST_KNOWN},
    {"run_records", "exit_status pruned_until_ns was_paused", MOST_KNOWN},
    {"run_records",
     "duration_ns dropped_events uncounted_calls overhead_ns samples lost_samples cut_samples on_cpu_ns sampled_cpu_ns"
     " timeline_calls dropped_calls kernel_cpu_ns",
     SUM},
    {"run_records", "sampling_note import_note", JOINED},
    {"run_records", "was_merged", NOTHING},
    {"run_records", "incomplete",
     "max(@ OR EXISTS (SELECT 1 FROM main.processes WHERE state = 'lost' AND run_id = t.id))"},
    {"run_records", "peak_rss_bytes seen_peak_rss_bytes", MOST_KNOWN},
    {"run_records", "lacks_rss_peak", "max(@ OR t.peak_rss_bytes IS NULL)"},
    {"run_gaps", "end_ns", MOST_KNOWN},
    {"tags", "value", SHARED},
    {"modules", "name", LEAST_KNOWN},
    {"modules", "path", SHARED},

    {"functions stacks edges", "calls", CALLS},
    {"functions stacks edges", SPLIT_TIMES " inline_shift_ns", SUM},
    {"functions stacks edges", "estimated self_estimated sampled", MOST_KNOWN},
    {"functions", "name symbol file line", LEAST_KNOWN},
    /* A run may have a row for a function that did nothing in it. */
    {"functions", "max_ns", "iif(max(@ IS NULL AND (t.calls > 0 OR t.total_ns > 0)), NULL, max(@))"},
    {"stacks", "has_only_metrics", LEAST_KNOWN},
    {"waits", "waits wait_ns", SUM},
    {"waits", "max_ns", MOST},
    {"samples", "self_samples total_samples self_events total_events", SUM},
    {"sampled_lines", "samples cpu_ns", SUM},

    {"run_metrics", "unit rule", SHARED},
    {"run_metrics", "event has_callers has_stacks is_default", LEAST_KNOWN},
    {"run_metrics", "estimated", MOST_KNOWN},
    {"run_metrics", "amount", AMOUNT("id")},
    {"run_metrics", "variance", VARIANCE("id", "amount")},
    {METRIC_ROWS, "total_amount self_amount", AMOUNT("metric_id")},
    {METRIC_ROWS, "total_variance", VARIANCE("metric_id", "total_amount")},
    {METRIC_ROWS, "self_variance", VARIANCE("metric_id", "self_amount")},
    {"metric_functions", "total_samples self_samples", SUM},

    {"heap_totals", "pid sample_bytes peak_estimated", MOST_KNOWN},
    {"heap_totals", "command", SHARED},
    {"heap_totals",
     "allocations frees short_lived_allocations allocated_bytes live_bytes mapped_bytes live_mapped_bytes", SUM},
    {"heap_totals", "peak_bytes", MOST},
    {"heap_size_classes", "allocations allocated_bytes", SUM},
    {"heap_size_classes", "estimated", MOST_KNOWN},

    {"named_values", "count sum", SUM},
    {"named_values", "min", LEAST_KNOWN},
    {"named_values", "max", MOST_KNOWN},
    {"named_values", "last last_ns", NOTHING},
    {"code_modules", "compiler", SHARED},
    {"code_modules", "was_read", LEAST_KNOWN},
    {"blocks jumps loops call_sites call_targets cases value_sites", "file line col", LEAST_KNOWN},
    {"blocks counted_lines jumps call_targets cases value_sites site_values", "count", SUM},
    {"jumps", "kind is_taken to_file to_line", LEAST_KNOWN},
    {"loops", "entries iterations zero_trips single_trips", SUM},
    {"loops", "min_trips", LEAST_KNOWN},
    {"loops", "max_trips", MOST_KNOWN},
    {"loops", "unseen_jumps", "sum(abs(@))"},
    {"call_sites", "callee", LEAST_KNOWN},
    {"call_sites", "entered returned", SUM},
    {"value_sites", "zeros ones", SUM},
    {"adjoint_sites", "occurrences forward_ns backward_ns snapshot_ns recompute_ns saved_ns tape_bytes snapshot_bytes",
     SUM},
    {"adjoint_sites", "peak_bytes predicted_peak_bytes run_peak_bytes", MOST},
    {"adjoint_sites", "lost_track wrap_doubts", MOST_KNOWN},
};

static bool has_word(const char *words, const char *word) {
    g_auto(GStrv) all = g_strsplit(words, " ", 0);
    return g_strv_contains((const char *const *)all, word);
}

bool columns_are_summed(const StoreTable *table) {
    static const char *const others[] = {"intervals",     "interval_figures", "log_periods", "kept_calls",
                                         "kept_waits",    "traced_blocks",    "rules",       "threads",
                                         "shares",        "histograms",       "run_probes",  "interval_metrics",
                                         "rss_processes", "rss_readings",     NULL};
    return !tables_is_of_daemon(table) && !g_strv_contains(others, table->name);
}

const char *columns_aggregate(const StoreTable *table, const StoreColumn *column) {
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (has_word(rules[i].tables, table->name) && has_word(rules[i].columns, column->name))
            return rules[i].aggregate;
    return NULL;
}
