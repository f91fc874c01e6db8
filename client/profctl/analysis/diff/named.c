#include "client/profctl/analysis/diff/named.h"

#include "client/profctl/analysis/diff/named.sql.h"
#include "client/profctl/analysis/run_choice.h"

/* A process's RSS differs from run to run by where its pages happen to lie, and the kernel counts it roughly. */
static const double RSS_ERROR_BYTES = 200e3, RSS_ERROR_SHARE = 0.005;

static bool choose_peak_rss(Database *database, int64_t run, ChosenMetric *metric, GError **error) {
    int64_t bytes = database_integer(database, sql_peak_rss, sql_named(":run", SQL_INT(run)));
    *metric = (ChosenMetric){.name = NAMED_PEAK_RSS,
                             .unit = g_intern_string("bytes"),
                             .rule = METRIC_PEAK,
                             .run = run,
                             .amount = bytes,
                             .error = llround(hypot(RSS_ERROR_BYTES, RSS_ERROR_SHARE * (double)bytes))};
    return bytes || fail(error, "the peak RSS of %s is not known; 'profctl query memory' shows what is",
                         run_name(database, run));
}

static bool keep_runs_with_metric(Side *side, const char *name, GError **error) {
    g_autoptr(GError) refusal = NULL;
    for (guint i = side->runs->len; i-- > 0;) {
        SideRun *run = &g_array_index(side->runs, SideRun, i);
        GError **reason = refusal ? NULL : &refusal; /* the latest run's */
        if (g_str_equal(name, NAMED_PEAK_RSS) ? choose_peak_rss(side->database, run->id, &run->metric, reason)
                                              : metric_choose(side->database, run->id, name, &run->metric, reason))
            continue;
        g_array_remove_index(side->runs, i);
        side->unfit_runs++;
    }
    if (!side->runs->len) {
        g_prefix_error(&refusal,
                       "--metric takes self, total, calls, cpu, " NAMED_PEAK_RSS " or a metric of the runs, but ");
        g_propagate_error(error, g_steal_pointer(&refusal));
    }
    return side->runs->len;
}

/* The heap's metrics are sampled, but each process also has exact totals of them. NAN if there is none. */
static double exact_whole(Database *database, const ChosenMetric *metric) {
    if (!database_integer(database, sql_is_of_heap, sql_named(":metric", SQL_TEXT(metric->name))))
        return NAN;
    sqlite3_stmt *row = database_query(
        database,
        sql_fill(sql_exact_whole, "aggregate", metric->rule == METRIC_PEAK ? "max" : "sum", "column", metric->name),
        sql_named(":run", SQL_INT(metric->run)), sql_named(":is_peak", SQL_INT(metric->rule == METRIC_PEAK)));
    double whole = NAN;
    while (database_next_row(database, row))
        whole = sqlite3_column_double(row, 0);
    return whole;
}

/* An import names what it counts in the unit too. */
static const char *plain_unit(const ChosenMetric *metric) {
    return metric->unit == metric->event ? g_intern_string("count") : metric->unit;
}

static Reading reading_of(const ChosenMetric *metric, double amount, double error, double seconds) {
    double variance_per_unit = metric->amount > 0 ? pow((double)metric->error, 2) / (double)metric->amount : 0;
    bool counts_events = metric->event && g_str_equal(plain_unit(metric), "count");
    return (Reading){.value = amount / seconds,
                     .calls = NAN,
                     .variance = pow(error / seconds, 2),
                     .variance_per_unit = variance_per_unit / seconds,
                     .event_variance = counts_events ? amount / pow(seconds, 2) : 0,
                     .methods = METHOD_SAMPLED,
                     .is_amount = true};
}

static Profile *load_profile(Database *database, const SideRun *run, double seconds) {
    const ChosenMetric *metric = &run->metric;
    double exact = run->is_imported ? NAN : exact_whole(database, metric);
    Profile *profile = profile_new();
    profile->whole = isnan(exact) ? reading_of(metric, (double)metric->amount, (double)metric->error, seconds)
                                  : reading_of(metric, exact, 0, seconds);
    sqlite3_stmt *row =
        database_query(database, sql_fill(sql_functions, "rows", metric_rows(metric, METRIC_OF_FUNCTIONS)));
    while (database_next_row(database, row)) {
        ProfileFunction function = {
            sql_lasting_text(row, 0), sql_lasting_text(row, 1), sql_lasting_text(row, 2),
            reading_of(metric, sqlite3_column_double(row, 3), sqlite3_column_double(row, 4), seconds)};
        g_array_append_val(profile->functions, function);
    }
    return profile;
}

static bool has_gap(Database *database, const SideRun *run) {
    return run->metric.id &&
           database_integer(database, sql_has_gap, sql_named(":run", SQL_INT(run->id)),
                            sql_named(":missing", SQL_TEXT(run->metric.event ? "samples" : "allocations")));
}

bool named_load(Side sides[2], const char *name, GError **error) {
    for (int i = 0; i < 2; i++)
        if (!keep_runs_with_metric(&sides[i], name, error))
            return false;
    const ChosenMetric *first = side_metric(&sides[0], METRIC_NAMED);
    /* A level or a peak is of one moment, so it is no rate. */
    bool is_per_second = first->rule == METRIC_SUM && (sides[0].is_per_second || sides[1].is_per_second);
    if (is_per_second && !sides_check_durations(sides, error))
        return false;
    for (Side *side = sides; side < sides + 2; side++) {
        side->is_per_second = is_per_second;
        side->profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
        for (SideRun *run = (SideRun *)side->runs->data; run < (SideRun *)side->runs->data + side->runs->len; run++) {
            if (plain_unit(&run->metric) != plain_unit(first) || run->metric.rule != first->rule)
                return fail(error, "run %ld has %s in %s and run %ld in %s, so they cannot be compared", first->run,
                            first->name, first->unit, run->id, run->metric.unit);
            run->has_gap = has_gap(side->database, run);
            g_ptr_array_add(side->profiles, load_profile(side->database, run, is_per_second ? run->seconds : 1));
        }
        if (!database_check(side->database, error))
            return false;
    }
    return true;
}
