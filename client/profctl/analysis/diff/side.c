#include "client/profctl/analysis/diff/side.h"

#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/diff/origin.h"
#include "client/profctl/analysis/diff/side.sql.h"
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_window.h"

/* Why the run cannot be compared by this metric, and what to do; NULL if it can. */
static const char *unfitness(const SideRun *run, bool has_functions, Metric metric, ComparedTime time) {
    if (metric == METRIC_NAMED)
        return NULL;
    if (!has_functions && run->is_imported)
        return "has no functions, since its file names none that ran";
    if (!has_functions)
        return "has no functions; record the program with --trace, or let it run long enough to be sampled";
    if (run->is_imported && metric == METRIC_CALLS)
        return run->has_hooks ? NULL : "was imported without counts of calls; compare with --metric self";
    if (run->is_imported && !run->is_timed && !run->metric.name)
        return "was imported with counts alone; compare with --metric calls";
    if (run->is_imported)
        return time == COMPARED_CPU ? "was imported without time on a core; compare with --metric self" : NULL;
    if (metric == METRIC_CALLS)
        return run->has_hooks ? NULL : "has no counts; record the program with --trace, or compare by time";
    if (!run->is_timed)
        return "has no times, since its calls were only counted; compare with --metric calls";
    return time == COMPARED_CPU && run->sample_ns == 0
               ? "was not sampled, so it has wall time only; compare with --metric self, or use 'profctl record'"
               : NULL;
}

static int64_t latest_of(const GArray *ids) { return g_array_index(ids, int64_t, ids->len - 1); }

bool side_find(Side *side, Database *database, const char *text, Metric metric, ComparedTime time, GError **error) {
    *side = (Side){.database = database, .runs = g_array_new(FALSE, FALSE, sizeof(SideRun))};
    g_autoptr(GArray) ids = origin_list_runs(database, text, error);
    if (!ids)
        return false;
    RunWindow window = run_window_of(database);
    side->is_per_second = window.is_open;
    side->name = window.is_open ? run_name(database, RUN_SUM) : NULL;
    if (window.is_open && !window.recorded_ns) {
        g_autoptr(GString) reason = g_string_new(NULL);
        caveats_add_gaps(database, RUN_SUM, reason);
        return fail(error, "%s%s", side->name, reason->str);
    }
    g_autofree char *list = lookup_id_list(ids);
    sqlite3_stmt *query = database_query(database, sql_runs, sql_named(":ids", SQL_TEXT(list)),
                                         sql_named(":compares_calls", SQL_INT(metric == METRIC_CALLS)));
    const char *reason = NULL;
    while (database_next_row(database, query)) {
        SideRun run = {.id = sqlite3_column_int64(query, 0),
                       .host = sql_lasting_text(query, 1),
                       .filters = sql_lasting_text(query, 2),
                       .exit_status = sqlite3_column_int(query, 3),
                       .sample_ns = sqlite3_column_double(query, 4),
                       .overhead_ns = sqlite3_column_double(query, 5),
                       .seconds =
                           (window.is_open ? (double)window.recorded_ns : sqlite3_column_double(query, 15)) / 1e9,
                       .has_unsplit_waiting = sqlite3_column_int(query, 6),
                       .is_timed = sqlite3_column_int(query, 7),
                       .has_hooks = sqlite3_column_int(query, 8),
                       .was_paused = sqlite3_column_int(query, 9),
                       .is_incomplete = sqlite3_column_int(query, 10),
                       .is_running = sqlite3_column_int(query, 11),
                       .has_gap = sqlite3_column_int(query, 12),
                       .is_imported = sqlite3_column_int(query, 13),
                       .metric = metric_default(database, sqlite3_column_int64(query, 0))};
        if (run.is_imported && !run.has_hooks) /* if its file does not count its samples, each count is one */
            run.sample_ns = sqlite3_column_double(query, 14);
        reason = unfitness(&run, sqlite3_column_type(query, 8) != SQLITE_NULL, metric, time);
        if (reason)
            side->unfit_runs++;
        else
            g_array_append_val(side->runs, run);
    }
    return database_check(database, error) &&
           (side->runs->len || fail(error, "%s %s", run_name(database, latest_of(ids)), reason));
}

bool side_has_only_counts(Database *database, const char *text) {
    g_autoptr(GError) unknown = NULL; /* side_find() reports it */
    g_autoptr(GArray) ids = origin_list_runs(database, text, &unknown);
    return ids && !metric_default(database, latest_of(ids)).name &&
           database_integer(database, sql_has_only_counts, sql_named(":run", SQL_INT(latest_of(ids))));
}

const ChosenMetric *side_metric(const Side *side, Metric metric) {
    const ChosenMetric *first = &g_array_index(side->runs, SideRun, 0).metric;
    return metric == METRIC_CALLS || !first->name ? NULL : first;
}

unsigned side_count_kept(const Side *side) {
    unsigned kept = 0;
    for (guint i = 0; i < side->runs->len; i++)
        kept += !g_array_index(side->runs, SideRun, i).is_left_out;
    return kept;
}

bool sides_check_durations(const Side sides[2], GError **error) {
    for (const Side *side = sides; side < sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++)
            if (g_array_index(side->runs, SideRun, i).seconds <= 0)
                return fail(error, "run %ld has no duration, so it cannot be compared with a time window",
                            g_array_index(side->runs, SideRun, i).id);
    return true;
}

void side_clear(Side *side) {
    g_clear_pointer(&side->runs, g_array_unref);
    g_clear_pointer(&side->profiles, g_ptr_array_unref);
}
