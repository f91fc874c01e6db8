#include "client/profctl/sum/columns.h"

#define IF_ALL_KNOWN(aggregate) "iif(count(@) = count(*), " aggregate ", NULL)"

/* The first rule with a pattern that fits TABLE.COLUMN holds. */
static const struct {
    const char *aggregate, *patterns;
} rules[] = {
    /* No calls where there are samples means that they were not counted. */
    {"iif(max(t.sampled AND @ = 0), 0, " IF_ALL_KNOWN("sum(@)") ")", "functions.calls stacks.calls edges.calls"},
    {"max(@ OR EXISTS (SELECT 1 FROM main.processes WHERE state = 'lost' AND run_id = t.id))", "*.incomplete"},
    {"max(@)", "heap_totals.pid heap_totals.sample_bytes"},
    {"sum(@)", "heap_*allocations heap_totals.frees"},
    {"sum(abs(@))", "*.unseen_jumps"},
    {"NULL", "*.last *.last_ns *.was_merged"},
    {"replace(replace(group_concat(DISTINCT replace(nullif(@, ''), ',', char(1))), ',', '; '), char(1), ',')",
     "*_note"},
    {IF_ALL_KNOWN("iif(min(@) = max(@), min(@), NULL)"),
     "*.label *.command *.host *.sample_event *.sample_rate_hz *.imported_from *.amount_unit *.clock_rate "
     "*.compiler *.path tags.value"},
    {"min(@)", "*.min *.min_trips *.started_at_ns *.has_ended *.is_timed *.is_watched *.was_read *.is_taken *.name "
               "*.symbol *.kind "
               "*.callee *file *line *.col"},
    {"max(@)", "*.max *.max_trips *estimated *.sampled *.was_paused *.pruned_until_ns *.exit_status *.lost_track "
               "*.wrap_doubts run_gaps.end_ns"},
    /* A run may have a row for a function that did nothing in it. */
    {"iif(max(@ IS NULL AND (t.calls > 0 OR t.total_ns > 0)), NULL, max(@))", "functions.max_ns"},
    {IF_ALL_KNOWN("max(@)"), "*.max_ns *peak_bytes"},
    {IF_ALL_KNOWN("sum(@)"),
     "*_ns *_amount *calls *samples *_events *_trips *.count *.sum *.waits *.entries *.iterations "
     "*.entered *.returned *.zeros *.ones *.occurrences *_bytes"},
};

bool columns_are_summed(const StoreTable *table) {
    static const char *const others[] = {"intervals",  "interval_figures", "log_periods", "kept_calls",
                                         "kept_waits", "traced_blocks",    "rules",       "threads",
                                         "shares",     "histograms",       "run_probes", "interval_metrics", NULL};
    return !tables_is_of_daemon(table) && !g_strv_contains(others, table->name);
}

const char *columns_aggregate(const StoreTable *table, const StoreColumn *column) {
    g_autofree char *name = g_strconcat(table->name, ".", column->name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        g_auto(GStrv) patterns = g_strsplit(rules[i].patterns, " ", 0);
        for (char **pattern = patterns; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, name))
                return rules[i].aggregate;
    }
    return NULL;
}
