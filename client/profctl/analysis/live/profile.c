#include "client/profctl/analysis/live/profile.h"

#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/idle/idle.h"
#include "client/profctl/analysis/live/profile.sql.h"
#include "client/profctl/analysis/times.h"

/* A commit for a process that ended leaves out the others, so rates need longer than that. */
enum { SHORTEST_SPAN_NS = 500000000 };

typedef struct {
    Database *database;
    const RunSummary *run;
    StackTree *marked; /* with idle time; empty if the run has no samples */
} Moment;

LiveProfile *live_profile_new(void) {
    LiveProfile *profile = g_new(LiveProfile, 1);
    *profile = (LiveProfile){.functions = live_rows_new(), .relatives = live_rows_new(), .gaps = g_string_new(NULL)};
    return profile;
}

void live_profile_free(LiveProfile *profile) {
    if (!profile)
        return;
    live_rows_free(profile->functions);
    live_rows_free(profile->relatives);
    blocked_times_free(profile->blocked_at_functions);
    blocked_times_free(profile->blocked_at_relatives);
    g_free(profile->idle_text);
    g_free(profile->recent_idle_text);
    g_string_free(profile->gaps, TRUE);
    g_free(profile);
}

static double sum_of_self(const LiveProfile *profile, LiveView view) {
    double sum = 0;
    for (guint i = 0; i < profile->functions->all->len; i++)
        sum += fmax(live_figure(profile->functions->all->pdata[i], FIGURE_SELF, view), 0);
    return sum;
}

double live_profile_whole(const LiveProfile *profile, LiveView view) {
    double whole = sum_of_self(profile, view) + (view.of_rates ? profile->overhead_rate : (double)profile->overhead_ns);
    for (guint i = 0; i < profile->functions->all->len; i++) /* estimates need not add up, but no share may pass 100% */
        whole = fmax(whole, live_figure(profile->functions->all->pdata[i], FIGURE_TOTAL, view));
    return whole;
}

bool live_profile_has_notable_preemption(const LiveProfile *profile) {
    for (int of_rates = 0; of_rates <= 1; of_rates++) {
        double preempted = 0, cpu = 0;
        for (guint i = 0; i < profile->functions->all->len; i++) {
            const LiveRow *row = profile->functions->all->pdata[i];
            const double *figures = of_rates ? row->whole.rates : row->whole.totals;
            if (isnan(figures[FIGURE_PREEMPTED]))
                continue;
            preempted += figures[FIGURE_PREEMPTED];
            cpu += figures[FIGURE_SELF] - figures[FIGURE_BLOCKED] - figures[FIGURE_PREEMPTED];
        }
        if (times_preemption_is_notable(preempted, cpu))
            return true;
    }
    return false;
}

static void read_rows(const LiveProfile *profile, LiveRows *rows, const Moment *now, const char *sql) {
    sqlite3_stmt *query = database_query(
        now->database, sql, sql_named(":run", SQL_INT(now->run->id)), sql_named(":focus", SQL_INT(profile->focus_id)),
        sql_named(":since", SQL_INT(profile->intervals_until_ns)), sql_named(":function", SQL_INT(ROW_FUNCTION)),
        sql_named(":caller", SQL_INT(ROW_CALLER)), sql_named(":callee", SQL_INT(ROW_CALLEE)));
    LiveReading reading = profile->metric.name ? READ_AMOUNTS : now->run->is_timed ? READ_TIMES : READ_CALLS;
    live_rows_read(rows, now->database, query, reading, now->run->duration_ns);
}

/* To the rates if it was gained in a span, and for a span of 0 to the totals. */
static void add_idle(LiveRow *row, int64_t span_ns, int64_t total_ns, int64_t self_ns) {
    if (!row)
        return;
    double *figures = span_ns ? row->idle.rates : row->idle.totals, factor = span_ns ? 1e9 / (double)span_ns : 1;
    figures[FIGURE_TOTAL] += (double)total_ns * factor;
    figures[FIGURE_SELF] += (double)self_ns * factor;
    figures[FIGURE_BLOCKED] += (double)self_ns * factor;
}

static void add_idle_to_functions(const LiveProfile *profile, const StackTree *tree, int64_t span_ns) {
    for (guint i = 0; i < tree->functions->len; i++) {
        const TreeFunction *function = tree->functions->pdata[i];
        if (function->total.idle)
            add_idle(live_rows_find(profile->functions, function->id, ROW_FUNCTION), span_ns, function->total.idle,
                     function->self.idle);
    }
}

/* A recursive function's time is on the edge of its outermost call. */
static void add_idle_to_relatives(const LiveProfile *profile, const StackTree *tree, int64_t span_ns) {
    for (guint i = 1; i < tree->stacks->len; i++) {
        const TreeStack *stack = tree->stacks->pdata[i];
        if (!stack->total.idle || !stack->parent->function)
            continue;
        int64_t caller = stack->parent->function->id, callee = stack->function->id;
        LiveRow *row = callee == profile->focus_id   ? live_rows_find(profile->relatives, caller, ROW_CALLER)
                       : caller == profile->focus_id ? live_rows_find(profile->relatives, callee, ROW_CALLEE)
                                                     : NULL;
        if (row && stack_tree_is_outermost(stack))
            add_idle(row, span_ns, stack->total.idle, 0);
    }
}

/* The first reading has none before it, so its rates are those of the latest stored intervals. */
static void read_first_rates(LiveProfile *profile, const Moment *now) {
    const RunSummary *run = now->run;
    int64_t since_ns = run->duration_ns - SHORTEST_SPAN_NS;
    SqlValue id = sql_named(":run", SQL_INT(run->id)), since = sql_named(":since", SQL_INT(since_ns));
    profile->span_ns =
        database_integer(now->database, sql_latest_span, id, since, sql_named(":now", SQL_INT(run->duration_ns)));
    if (profile->span_ns <= 0)
        return;
    sqlite3_stmt *query = database_query(now->database, sql_latest_figures, id, since);
    while (database_next_row(now->database, query)) {
        LiveRow *row = live_rows_find(profile->functions, sqlite3_column_int64(query, 0), ROW_FUNCTION);
        for (int figure = 0; row && figure < FIGURE_COUNT; figure++)
            row->whole.rates[figure] +=
                MAX(sqlite3_column_double(query, 1 + figure), 0) * 1e9 / (double)profile->span_ns;
    }
    /* Intervals have no overhead, so take the whole run's proportion. */
    double self_ns = sum_of_self(profile, (LiveView){.with_idle = true});
    double self_rate = sum_of_self(profile, (LiveView){.of_rates = true, .with_idle = true});
    profile->overhead_rate = self_ns > 0 ? (double)run->overhead_ns * self_rate / self_ns : 0;
    profile->blocked_at_functions = blocked_times_of(now->marked);
    if (stack_tree_root(now->marked)->total.idle)
        blocked_times_turn_back(profile->blocked_at_functions, now->database, run->id, since_ns);
}

static void find_idle_of_functions(LiveProfile *profile, const Moment *now) {
    add_idle_to_functions(profile, now->marked, 0);
    g_free(profile->idle_text);
    profile->idle_text = idle_describe(now->marked);
    g_clear_pointer(&profile->recent_idle_text, g_free);
    if (profile->span_ns > 0) {
        g_autoptr(StackTree) recent = recent_idle(now->marked, profile->blocked_at_functions);
        add_idle_to_functions(profile, recent, profile->span_ns);
        profile->recent_idle_text = stack_tree_root(recent)->total.idle > 0 ? idle_describe(recent) : NULL;
    }
    blocked_times_free(profile->blocked_at_functions);
    profile->blocked_at_functions = blocked_times_of(now->marked);
}

static void read_times_of_functions(LiveProfile *profile, const Moment *now, bool is_first) {
    const RunSummary *run = now->run;
    if (!profile->functions->all->len) /* it takes a look at every function, and the first ones tell */
        profile->is_split = times_are_split(now->database, run->id);
    /* The intervals tell which functions have changed, unless the size cap has been at them. */
    bool takes_all = is_first || run->pruned_until_ns != profile->pruned_until_ns;
    read_rows(profile, profile->functions, now,
              sql_fill(sql_functions, "condition", takes_all ? sql_is_of_run : sql_has_changed));
    if (is_first && run->is_running)
        read_first_rates(profile, now);
    else if (profile->span_ns > 0)
        profile->overhead_rate =
            (double)MAX(run->overhead_ns - profile->overhead_ns, 0) * 1e9 / (double)profile->span_ns;
    find_idle_of_functions(profile, now);
    profile->intervals_until_ns =
        database_integer(now->database, sql_end_of_intervals, sql_named(":run", SQL_INT(run->id)));
    profile->overhead_ns = run->overhead_ns;
    profile->pruned_until_ns = run->pruned_until_ns;
}

static void read_functions(LiveProfile *profile, const Moment *now) {
    const RunSummary *run = now->run;
    bool is_first = profile->functions->read_at_ns < 0;
    caveats_add_gaps(now->database, run->id, g_string_truncate(profile->gaps, 0));
    profile->span_ns = is_first ? 0 : run->duration_ns - profile->functions->read_at_ns;
    if (profile->metric.name)
        read_rows(profile, profile->functions, now,
                  sql_fill(sql_functions_of_metric, "functions", metric_rows(&profile->metric, METRIC_OF_FUNCTIONS)));
    else
        read_times_of_functions(profile, now, is_first);
    profile->news_at_us = g_get_monotonic_time() - (is_first ? MAX(run->age_us, 0) : 0);
    profile->has_final_totals = !run->is_running;
}

static double part_of(double rate, double part, double whole) { return whole > 0 ? rate * part / whole : 0; }

/* Until there is a second reading, a callee's rates are split among its callers as its totals are. */
static void estimate_rates(const LiveProfile *profile, LiveRow *row) {
    const LiveRow *callee = live_rows_find(
        profile->functions, row->kind == ROW_CALLEE ? row->function_id : profile->focus_id, ROW_FUNCTION);
    const LiveView of_rates = {.of_rates = true}, of_totals = {.of_rates = false};
    for (Figure figure = 0; callee && figure < FIGURE_COUNT; figure++) {
        if (isnan(row->whole.totals[figure]))
            continue;
        row->idle.rates[figure] =
            part_of(callee->idle.rates[figure], row->idle.totals[figure], callee->idle.totals[figure]);
        row->whole.rates[figure] = row->idle.rates[figure] + part_of(live_figure(callee, figure, of_rates),
                                                                     live_figure(row, figure, of_totals),
                                                                     live_figure(callee, figure, of_totals));
    }
    row->rates_are_estimated = !callee || callee->whole.totals[FIGURE_CALLS] != row->whole.totals[FIGURE_CALLS];
}

static void read_relatives(LiveProfile *profile, const Moment *now) {
    LiveRows *rows = profile->relatives;
    bool is_first = rows->read_at_ns < 0;
    int64_t span_ns = is_first ? 0 : now->run->duration_ns - rows->read_at_ns;
    const ChosenMetric *metric = &profile->metric;
    read_rows(profile, rows, now,
              metric->name ? sql_fill(sql_relatives_of_metric, "edges", metric_rows(metric, METRIC_OF_EDGES))
                           : sql_relatives);
    add_idle_to_relatives(profile, now->marked, 0);
    if (span_ns > 0) {
        g_autoptr(StackTree) recent = recent_idle(now->marked, profile->blocked_at_relatives);
        add_idle_to_relatives(profile, recent, span_ns);
    }
    blocked_times_free(profile->blocked_at_relatives);
    profile->blocked_at_relatives = blocked_times_of(now->marked);
    for (guint i = 0; is_first && i < rows->all->len; i++) {
        LiveRow *row = rows->all->pdata[i];
        if (metric->name)
            row->whole.rates[FIGURE_TOTAL] = NAN;
        else
            estimate_rates(profile, row);
    }
}

static StackTree *read_marked_tree(const LiveProfile *profile, Database *database, const RunSummary *run) {
    if (profile->metric.name || !run->is_sampled || !run->is_timed)
        return stack_tree_new();
    StackTree *tree = stack_tree_read_blocked(database, run->id);
    idle_mark(tree, database, run->id);
    return tree;
}

static bool is_due(const LiveRows *rows, const RunSummary *run) {
    return rows->read_at_ns < 0 || run->duration_ns - rows->read_at_ns >= SHORTEST_SPAN_NS;
}

void live_profile_read(LiveProfile *profile, Database *database, const RunSummary *run, int64_t focus_id) {
    if (focus_id != profile->focus_id) {
        live_rows_free(profile->relatives);
        profile->relatives = live_rows_new();
    }
    profile->run_id = run->id;
    profile->focus_id = focus_id;
    bool has_just_ended = !run->is_running && !profile->has_final_totals;
    bool reads_functions = has_just_ended || is_due(profile->functions, run);
    bool reads_relatives = focus_id && (has_just_ended || is_due(profile->relatives, run));
    g_autoptr(StackTree) marked = reads_functions || reads_relatives ? read_marked_tree(profile, database, run) : NULL;
    Moment now = {database, run, marked};
    if (reads_functions)
        read_functions(profile, &now);
    if (reads_relatives)
        read_relatives(profile, &now);
    profile->silent_us = g_get_monotonic_time() - profile->news_at_us;
}
