#include "client/profctl/analysis/diff/side.h"

#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/diff/traded_waits.h"
#include "client/profctl/analysis/diff/origin.h"
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_window.h"
#include "client/profctl/analysis/times.h"

static double number_or_nan(sqlite3_stmt *query, int column) {
    return sqlite3_column_type(query, column) == SQLITE_NULL ? NAN : sqlite3_column_double(query, column);
}

/* Why the run cannot be compared by this metric, and what to do; NULL if it can. */
static const char *unfitness(const SideRun *run, bool has_functions, Metric metric) {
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
        return metric == METRIC_CPU ? "was imported without time on a core; compare with --metric self" : NULL;
    if (metric == METRIC_CALLS)
        return run->has_hooks ? NULL : "has no counts; record the program with --trace, or compare by time";
    if (!run->is_timed)
        return "has no times, since its calls were only counted; compare with --metric calls";
    return metric == METRIC_CPU && run->sample_ns == 0
               ? "was not sampled, so it has wall time only; compare with --metric self, or use 'profctl record'"
               : NULL;
}

static int64_t latest_of(const GArray *ids) { return g_array_index(ids, int64_t, ids->len - 1); }

bool side_find(Side *side, Database *database, const char *text, Metric metric, GError **error) {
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
    sqlite3_stmt *query = database_query(
        database,
        "SELECT id, host, (SELECT group_concat(action || ' ' || pattern, ', ') FROM filter_rules"
        "                  WHERE run_id = runs.id AND action != 'keep-all'),"
        " exit_status, iif(sample_event IS NULL, 0, 1e9 / sample_rate_hz), "
        /* Preemption that is in a total but in no self time fell in the hooks. */
        " iif(overhead_ns, overhead_ns - (SELECT total((parent_id = 0) * preempted_total_ns - preempted_self_ns)"
        "                                 FROM stacks WHERE run_id = runs.id), 0),"
        " " HAS_UNSPLIT_WAITING(
            "runs.id") ","
                       " is_timed, (SELECT max(calls IS NOT NULL) FROM function_stats WHERE run_id = runs.id),"
                       " was_paused, incomplete OR uncounted_calls > 0, ended_at IS NULL, "
                       /* Samples give the time of a process that was not counted, and hooks that of a run without
                          samples. */
                       " EXISTS (SELECT 1 FROM gaps WHERE run_id = runs.id AND iif(?2, missing = 'calls',"
                       "         missing != iif(sample_event IS NULL, 'samples', 'calls'))),"
                       " imported_from IS NOT NULL,"
                       " coalesce(coalesce((SELECT 1.0 * amount FROM metrics WHERE run_id = runs.id AND is_default),"
                       "  (SELECT total(self_ns) FROM functions WHERE run_id = runs.id))"
                       " / nullif(samples, 0), 1e9 / clock_rate, 1), duration_ns"
                       " FROM runs WHERE id IN (SELECT value FROM json_each('[' || ?1 || ']')) ORDER BY id",
        SQL_TEXT(list), SQL_INT(metric == METRIC_CALLS));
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
        reason = unfitness(&run, sqlite3_column_type(query, 8) != SQLITE_NULL, metric);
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
           database_integer(database, "SELECT imported_from IS NOT NULL AND NOT is_timed FROM runs WHERE id = ?",
                            SQL_INT(latest_of(ids)));
}

const ChosenMetric *side_metric(const Side *side, Metric metric) {
    const ChosenMetric *first = &g_array_index(side->runs, SideRun, 0).metric;
    return metric == METRIC_CALLS || !first->name ? NULL : first;
}

static int index_of(GHashTable *indexes, int64_t id) {
    return GPOINTER_TO_INT(g_hash_table_lookup(indexes, GSIZE_TO_POINTER(id))) - 1;
}

static void note_index(GHashTable *indexes, int64_t id, const GArray *rows) {
    g_hash_table_insert(indexes, GSIZE_TO_POINTER(id), GUINT_TO_POINTER(rows->len));
}

#define BLOCKED "coalesce(blocked_self_ns, wait_self_ns)"

static void read_functions(Database *database, const SideRun *run, GArray *rows, GHashTable *indexes) {
    sqlite3_stmt *query = database_query(
        database,
        run->metric.name
            ? sql_format("SELECT function_id, function, module, file, calls, total_amount, self_amount, 0, 0, 0"
                         " FROM %s",
                         metric_rows(&run->metric, METRIC_OF_FUNCTIONS))
            : "SELECT function_id, function, module, file, calls, total_ns, self_ns,"
              " " BLOCKED ", estimated, preempted_self_ns FROM function_stats WHERE run_id = ?1",
        SQL_INT(run->id));
    while (database_next_row(database, query)) {
        FunctionRow row = {.name = sql_lasting_text(query, 1),
                           .module = sql_lasting_text(query, 2),
                           .file = sql_lasting_text(query, 3),
                           .calls = number_or_nan(query, 4),
                           .total = sqlite3_column_double(query, 5),
                           .self = sqlite3_column_double(query, 6),
                           .blocked = sqlite3_column_double(query, 7),
                           .preempted = sqlite3_column_double(query, 9),
                           .is_estimated = sqlite3_column_int(query, 8)};
        g_array_append_val(rows, row);
        note_index(indexes, sqlite3_column_int64(query, 0), rows);
    }
}

static void read_stacks(Database *database, const SideRun *run, GArray *rows, GHashTable *indexes,
                        GHashTable *function_indexes) {
    sqlite3_stmt *query = database_query(
        database,
        run->metric.name ? sql_format("SELECT stack_id, parent_id, function_id, calls, total_amount, self_amount, 0, 0"
                                      " FROM %s ORDER BY stack_id",
                                      metric_rows(&run->metric, METRIC_OF_STACKS))
                         : "SELECT stack_id, parent_id, function_id, calls, total_ns, self_ns,"
                           " " BLOCKED ", preempted_self_ns FROM stack_stats"
                           " WHERE run_id = ?1 ORDER BY stack_id",
        SQL_INT(run->id));
    while (database_next_row(database, query)) {
        StackRow row = {.parent = index_of(indexes, sqlite3_column_int64(query, 1)),
                        .function = index_of(function_indexes, sqlite3_column_int64(query, 2)),
                        .calls = number_or_nan(query, 3),
                        .total = sqlite3_column_double(query, 4),
                        .self = sqlite3_column_double(query, 5),
                        .blocked = sqlite3_column_double(query, 6),
                        .preempted = sqlite3_column_double(query, 7)};
        g_array_append_val(rows, row);
        note_index(indexes, sqlite3_column_int64(query, 0), rows);
    }
}

/* For a run whose samples do not tell, the hooks know of the longer preemptions. */
static void read_hooks_preemption(Database *database, const SideRun *run, const RunRows *rows, GHashTable *indexes) {
    sqlite3_stmt *query =
        database_query(database,
                       "SELECT stack_id, sum(wait_ns) FROM wait_stats WHERE run_id = ?1 AND state = 'preempted'"
                       " GROUP BY stack_id",
                       SQL_INT(run->id));
    while (database_next_row(database, query)) {
        int index = index_of(indexes, sqlite3_column_int64(query, 0));
        StackRow *stack = index >= 0 ? &g_array_index(rows->stacks, StackRow, index) : NULL;
        if (!stack || stack->function < 0)
            continue;
        FunctionRow *function = &g_array_index(rows->functions, FunctionRow, stack->function);
        stack->preempted =
            fmin(sqlite3_column_double(query, 1), run->has_unsplit_waiting ? stack->blocked : stack->self);
        function->preempted += stack->preempted;
        if (run->has_unsplit_waiting) {
            stack->blocked -= stack->preempted;
            function->blocked -= stack->preempted;
        }
    }
}

static void rows_clear(RunRows *rows) {
    g_array_unref(rows->functions);
    g_array_unref(rows->stacks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunRows, rows_clear)

static RunRows read_rows(Database *database, const SideRun *run, bool with_stacks) {
    g_autoptr(GHashTable) function_indexes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) stack_indexes = g_hash_table_new(NULL, NULL);
    RunRows rows = {g_array_new(FALSE, FALSE, sizeof(FunctionRow)), g_array_new(FALSE, FALSE, sizeof(StackRow)),
                    run->sample_ns, run->overhead_ns, run->metric.name != NULL};
    read_functions(database, run, rows.functions, function_indexes);
    if (with_stacks)
        read_stacks(database, run, rows.stacks, stack_indexes, function_indexes);
    if (run->sample_ns == 0 || run->has_unsplit_waiting)
        read_hooks_preemption(database, run, &rows, stack_indexes);
    return rows;
}

StackRates *sides_rate_stacks(const Side sides[2]) {
    StackRates *rates = stack_rates_new();
    for (int side = 0; side < 2; side++)
        for (guint i = 0; i < sides[side].runs->len; i++) {
            const SideRun *run = &g_array_index(sides[side].runs, SideRun, i);
            g_auto(RunRows) rows = read_rows(sides[side].database, run, true);
            stack_rates_add(rates, &rows, side, run->seconds * sides[side].runs->len);
        }
    traded_waits_mark(rates);
    return rates;
}

/* `rates` say which waiting to leave out, and may be NULL. */
static Profile *load_profile(const Side *side, const SideRun *run, Metric metric, bool hooks_only, StackRates *rates) {
    g_auto(RunRows) rows = read_rows(side->database, run, metric != METRIC_CALLS);
    double idle_ns = rates ? idle_remove(rates, &rows) : 0;
    Profile *profile = measure(&rows, metric, hooks_only);
    profile->filters = run->filters;
    profile->idle_ns = idle_ns;
    if (side->is_per_second)
        profile_make_per_second(profile, run->seconds);
    return profile;
}

bool sides_check_durations(const Side sides[2], GError **error) {
    for (const Side *side = sides; side < sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++)
            if (g_array_index(side->runs, SideRun, i).seconds <= 0)
                return fail(error, "run %ld has no duration, so it cannot be compared with a time window",
                            g_array_index(side->runs, SideRun, i).id);
    return true;
}

static bool check_units(const Side sides[2], GError **error) {
    const SideRun *first = &g_array_index(sides[0].runs, SideRun, 0);
    for (const Side *side = sides; side < sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++) {
            const SideRun *run = &g_array_index(side->runs, SideRun, i);
            if (run->metric.unit != first->metric.unit)
                return fail(error, "run %ld is in %s and run %ld in %s; import with --clock-rate to compare times",
                            first->id, first->metric.unit ? first->metric.unit : "nanoseconds", run->id,
                            run->metric.unit ? run->metric.unit : "nanoseconds");
        }
    return true;
}

bool sides_load(Side sides[2], Metric metric, GError **error) {
    if (metric != METRIC_CALLS && !check_units(sides, error))
        return false;
    bool is_per_second = sides[0].is_per_second || sides[1].is_per_second;
    sides[0].is_per_second = sides[1].is_per_second = is_per_second;
    if (is_per_second && !sides_check_durations(sides, error))
        return false;
    g_autoptr(StackRates) rates =
        is_per_second && (metric == METRIC_SELF || metric == METRIC_TOTAL) ? sides_rate_stacks(sides) : NULL;
    bool hooks_only = false;
    for (const Side *side = sides; side < sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++)
            hooks_only |= g_array_index(side->runs, SideRun, i).sample_ns == 0;
    for (Side *side = sides; side < sides + 2; side++) {
        side->profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
        for (guint i = 0; i < side->runs->len; i++)
            g_ptr_array_add(side->profiles,
                            load_profile(side, &g_array_index(side->runs, SideRun, i), metric, hooks_only, rates));
        if (!database_check(side->database, error))
            return false;
    }
    return true;
}

void side_clear(Side *side) {
    g_clear_pointer(&side->runs, g_array_unref);
    g_clear_pointer(&side->profiles, g_ptr_array_unref);
}
