#include "client/profctl/analysis/sum/columns.h"

#include "client/profctl/analysis/sum/columns.sql.h"

#define SPLIT_TIMES "total_ns self_ns wait_total_ns wait_self_ns preempted_total_ns preempted_self_ns"
#define METRIC_ROWS "metric_functions metric_stacks metric_edges metric_lines"

/* Each rule holds for the columns that it names, in the tables that it names. */
static const struct {
    const char *tables, *columns, *aggregate;
} rules[] = {
    {"run_records", "label command host sample_event sample_rate_hz imported_from clock_rate", sql_shared},
    {"run_records", "started_at_ns has_ended is_timed is_watched", sql_least_known},
    {"run_records", "exit_status pruned_until_ns was_paused", sql_most_known},
    {"run_records",
     "duration_ns dropped_events uncounted_calls overhead_ns samples lost_samples cut_samples on_cpu_ns sampled_cpu_ns"
     " timeline_calls dropped_calls kernel_cpu_ns",
     sql_sum},
    {"run_records", "sampling_note import_note", sql_joined},
    {"run_records", "was_merged", sql_nothing},
    {"run_records", "incomplete", sql_incomplete},
    {"run_records", "peak_rss_bytes seen_peak_rss_bytes", sql_most_known},
    {"run_records", "lacks_rss_peak", sql_lacks_rss_peak},
    {"run_gaps", "end_ns", sql_most_known},
    {"tags", "value", sql_shared},
    {"modules", "name", sql_least_known},
    {"modules", "path", sql_shared},

    {"functions stacks edges", "calls", sql_calls},
    {"functions stacks edges", SPLIT_TIMES " inline_shift_ns", sql_sum},
    {"functions stacks edges", "estimated self_estimated sampled", sql_most_known},
    {"functions", "name symbol file line", sql_least_known},
    {"functions", "max_ns", sql_longest_call},
    {"stacks", "has_only_metrics", sql_least_known},
    {"locks", "wrappers", sql_all_lines},
    {"waits", "waits wait_ns", sql_sum},
    {"waits", "max_ns", sql_most},
    {"samples", "self_samples total_samples self_events total_events", sql_sum},
    {"sampled_lines", "samples cpu_ns self_samples self_cpu_ns inlined_cpu_ns", sql_sum},
    {"source_units", "unit", sql_least_known},
    {"commands", "pid program command", sql_shared},
    {"commands", "processes cpu_ns", sql_sum},

    {"run_metrics", "unit rule", sql_shared},
    {"run_metrics", "event has_callers has_stacks is_default", sql_least_known},
    {"run_metrics", "estimated", sql_most_known},
    {"run_metrics " METRIC_ROWS, "amount total_amount self_amount", sql_amount},
    {"run_metrics " METRIC_ROWS, "variance total_variance self_variance", sql_variance},
    {"metric_functions", "total_samples self_samples", sql_sum},

    {"heap_totals", "pid sample_bytes peak_estimated", sql_most_known},
    {"heap_totals", "command", sql_shared},
    {"heap_totals",
     "allocations frees short_lived_allocations allocated_bytes live_bytes mapped_bytes live_mapped_bytes", sql_sum},
    {"heap_totals", "peak_bytes", sql_most},
    {"heap_size_classes", "allocations allocated_bytes", sql_sum},
    {"heap_size_classes", "estimated", sql_most_known},

    {"named_values", "count sum", sql_sum},
    {"named_values", "min", sql_least_known},
    {"named_values", "max", sql_most_known},
    {"named_values", "last last_ns", sql_nothing},
    {"code_modules", "compiler", sql_shared},
    {"code_modules", "was_read", sql_least_known},
    {"blocks jumps loops call_sites call_targets cases value_sites", "file line col", sql_least_known},
    {"blocks counted_lines jumps call_targets cases value_sites site_values", "count", sql_sum},
    {"jumps", "kind is_taken to_file to_line", sql_least_known},
    {"loops", "entries iterations zero_trips single_trips", sql_sum},
    {"loops", "min_trips", sql_least_known},
    {"loops", "max_trips", sql_most_known},
    {"loops", "unseen_jumps", sql_sum_without_signs},
    {"call_sites", "callee", sql_least_known},
    {"call_sites", "entered returned", sql_sum},
    {"value_sites", "zeros ones", sql_sum},
    {"adjoint_sites", "occurrences forward_ns backward_ns snapshot_ns recompute_ns saved_ns tape_bytes snapshot_bytes",
     sql_sum},
    {"adjoint_sites", "peak_bytes predicted_peak_bytes run_peak_bytes", sql_most},
    {"adjoint_sites", "lost_track wrap_doubts", sql_most_known},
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

static const char *for_column(const char *aggregate, const StoreTable *table, const StoreColumn *column) {
    const char *name = sql_format("t.%s", column->name);
    g_autoptr(GString) amount = g_string_new(name);
    g_string_replace(amount, "variance", "amount", 1);
    return sql_fill(aggregate, "column", name, "amount", amount->str, "metric_id",
                    tables_column(table, "metric_id") ? "t.metric_id" : "t.id");
}

const char *columns_aggregate(const StoreTable *table, const StoreColumn *column) {
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (has_word(rules[i].tables, table->name) && has_word(rules[i].columns, column->name))
            return for_column(rules[i].aggregate, table, column);
    return NULL;
}
