/* The subjects that rank a run's functions, stacks or modules by time, or by a metric. */
#include "client/profctl/analysis/totals/groups.h"
#include "client/profctl/verbs/common/metric_columns.h"
#include "client/profctl/verbs/common/ranking.sql.h"
#include "client/profctl/verbs/common/subjects.h"

typedef struct {
    TotalsKind kind;
    const char *noun, *id, *ties;
    TableColumn name;
} Ranked;

static const char *key_of(const Question *question) {
    return question->sort == SORT_CALLS    ? "calls"
           : question->sort == SORT_GROWTH ? "self_growth"
                                           : totals_figure(question, question->sort == SORT_TOTAL ? "total" : "self");
}

static bool list_groups(const Question *question, RunTotals *totals, const Ranked *ranked, GError **error) {
    Groups groups;
    if (!groups_compare(&groups, question, totals, ranked->kind, key_of(question), error))
        return false;
    CellKind cell = question->sort == SORT_CALLS ? CELL_NUMBER
                    : question->metric.name      ? metric_cell(&question->metric)
                                                 : CELL_DURATION;
    const TableColumn columns[] = {
        {"Least", sql_format("least_%s", groups.unit), cell, "estimated"},
        {"Mean", sql_format("mean_%s", groups.unit), cell == CELL_NUMBER ? CELL_REAL : cell, "estimated"},
        {"Most", sql_format("most_%s", groups.unit), cell, "estimated"},
        {"Ratio", "ratio", CELL_REAL, NULL},
        {"Least in", "least_in", CELL_TEXT, NULL},
        {"Most in", "most_in", CELL_TEXT, NULL},
        ranked->name,
        {0},
    };
    Listing listing = {.noun = ranked->noun,
                       .columns = columns,
                       .rows = groups.rows,
                       .source = groups.source,
                       .if_any = groups.remark,
                       .idle = cell == CELL_DURATION ? totals->idle_text : NULL};
    return question_answer(question, &listing, error);
}

/* They say how much of the self time was spent off the cores. For work, that leaves idle time out. */
static WaitColumns wait_columns(const Question *question, bool has_totals, Listing *listing) {
    if (question->metric.name)
        return question_wait_columns(question, NULL, time_self_column);
    bool has_waits = !time_needs_samples(question->time) && !question->splits_inlined && !question->filter.thread_ids;
    WaitColumns waits = question_wait_columns(question, has_waits ? listing->source : NULL, time_self_column);
    const char *blocked = !waits.blocked.column         ? "NULL"
                          : question->time == TIME_WORK ? sql_format("%s - idle_self_ns", waits.blocked.column)
                                                        : waits.blocked.column;
    listing->for_table =
        sql_fill(sql_for_table, "total_is_estimated", has_totals ? totals_total_is_estimated(question) : "0",
                 "self_is_estimated", totals_self_is_estimated(question), "blocked", blocked);
    bool is_shown = waits.blocked.column && question_has_any(question, sql_format("(%s)", listing->rows), blocked);
    waits.blocked.column = is_shown ? "shown_blocked_ns" : NULL;
    return waits;
}

/* A short table is not filled up with mere callers, which have neither counts nor any of the time that it ranks by. */
static int64_t least_self_ns(const Question *question) {
    if (question->metric.name)
        return 0;
    bool is_first_screen = question->format == FORMAT_TABLE && question->sort == SORT_SELF &&
                           !question->is_limit_given && !filter_chooses_functions(&question->filter);
    return MAX(question->least_sampled_ns, is_first_screen);
}

static bool rank(Question *question, const Ranked *ranked, GError **error) {
    g_auto(RunTotals) totals = {0};
    if (!question_settle_sort(question, SORT_SELF, error) || !totals_open(&totals, question, ranked->kind, error))
        return false;
    if (question->by)
        return list_groups(question, &totals, ranked, error);
    const ChosenMetric *metric = &question->metric;
    const char *self = totals_figure(question, "self"), *functions = filter_functions(&question->filter, "function_id");
    int64_t least_ns = least_self_ns(question);
    const char *is_sure = least_ns ? sql_fill(sql_is_sure, "name", ranked->name.column, "self", self, "least",
                                              sql_format("%ld", least_ns))
                                   : "1";
    const char *source = sql_fill(sql_chosen, "rows", totals.rows, "functions", functions, "is_sure", is_sure);
    Listing listing = {
        .noun = ranked->noun,
        .rows = sql_fill(sql_ranked, "source", source, "id", ranked->id, "key", key_of(question), "ties", ranked->ties),
        .source = sql_fill(sql_chosen, "rows", totals.rows, "functions", functions, "is_sure", "1"),
        .whole = totals.whole_text,
        .idle = totals.idle_text};
    WaitColumns waits = wait_columns(question, true, &listing);
    const TableColumn columns[] = {
        {"Total", time_total_column(question->time), CELL_DURATION, "is_total_estimated"},
        METRIC_COLUMNS(metric, "total"),
        {"Total%", totals.whole && (!metric->name || metric->has_callers) ? "total_share" : NULL, CELL_SHARE, NULL},
        {"Self", self, CELL_DURATION, "is_self_estimated"},
        METRIC_COLUMNS(metric, "self"),
        {"Self%", totals.whole ? "self_share" : NULL, CELL_SHARE, NULL},
        waits.blocked,
        waits.preempted,
        metric_growth_column(metric, "self"),
        question_calls_column(question, source),
        ranked->name,
        {0},
    };
    listing.columns = columns;
    listing.leaves_rows_out = least_ns;
    return question_answer(question, &listing, error);
}

bool answer_top_functions(Question *question, GError **error) {
    static const Ranked functions = {TOTALS_OF_FUNCTIONS,
                                     "functions",
                                     "function_id",
                                     "function, function_id",
                                     {"Function", "function", CELL_FUNCTION, NULL}};
    return rank(question, &functions, error);
}

bool answer_stacks(Question *question, GError **error) {
    static const Ranked stacks = {
        TOTALS_OF_STACKS, "stacks", "stack_id", "stack_id", {"Stack", "stack", CELL_STACK, NULL}};
    return rank(question, &stacks, error);
}

bool answer_top_modules(Question *question, GError **error) {
    g_auto(RunTotals) totals = {0};
    if (!question_settle_sort(question, SORT_SELF, error) || !totals_open(&totals, question, TOTALS_OF_MODULES, error))
        return false;
    const ChosenMetric *metric = &question->metric;
    Listing listing = {.noun = "modules",
                       .rows = sql_fill(sql_ranked_modules, "source", totals.rows, "key", key_of(question)),
                       .for_table = "0",
                       .source = totals.rows,
                       .whole = totals.whole_text,
                       .idle = totals.idle_text,
                       .if_any = question->filter.module || question->format != FORMAT_TABLE
                                     ? NULL
                                     : "'profctl query top functions --module NAME' lists a module's functions"};
    WaitColumns waits = wait_columns(question, false, &listing);
    const TableColumn columns[] = {
        {"Self", totals_figure(question, "self"), CELL_DURATION, "is_self_estimated"},
        METRIC_COLUMNS(metric, "self"),
        {"Self%", totals.whole ? "self_share" : NULL, CELL_SHARE, NULL},
        waits.blocked,
        waits.preempted,
        metric_growth_column(metric, "self"),
        question_calls_column(question, totals.rows),
        {"Module", "title", CELL_TEXT, NULL},
        {0},
    };
    listing.columns = columns;
    listing.for_table = sql_format("%s, %s", listing.for_table, sql_module_title);
    return question_answer(question, &listing, error);
}
