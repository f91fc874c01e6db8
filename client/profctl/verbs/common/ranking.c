/* The subjects that rank a run's functions or stacks by time, or by a metric. */
#include "client/profctl/verbs/common/groups.h"
#include "client/profctl/verbs/common/metric_columns.h"
#include "client/profctl/verbs/common/share.h"
#include "client/profctl/verbs/common/subjects.h"

typedef struct {
    ShareKind kind;
    const char *noun, *id, *heading, *name, *tie_breakers;
} Ranked;

static bool rank(Question *question, const Ranked *ranked, GError **error) {
    const char *share =
        question_settle_sort(question, SORT_SELF, error) ? share_table(question, ranked->kind, error) : NULL;
    if (!share)
        return false;
    const char *self = question->splits_inlined ? "source_self_ns" : time_self_column(question->time);
    const ChosenMetric *metric = &question->metric;
    const char *keys[] = {[SORT_SELF] = metric->name ? "self_amount" : self,
                          [SORT_TOTAL] = metric->name ? "total_amount" : time_total_column(question->time),
                          [SORT_CALLS] = "calls",
                          [SORT_GROWTH] = "self_growth"};
    if (question->by)
        return groups_compare(question, ranked->kind, keys[question->sort], error);
    bool is_wall = question->time == TIME_WALL;
    const char *is_sure = question->least_sampled_ns && !metric->name
                              ? sql_format("calls NOTNULL OR self_ns >= %ld", question->least_sampled_ns)
                              : "1";
    const char *source = sql_format("(SELECT * FROM %s WHERE %s AND (%s))", share,
                                    filter_functions(&question->filter, "function_id"), is_sure);
    bool has_waits = is_wall && !metric->name && !question->splits_inlined && !question->filter.thread_ids;
    WaitColumns waits = question_wait_columns(question, has_waits ? source : NULL, time_self_column);
    const TableColumn columns[] = {
        {"Total", time_total_column(question->time), CELL_DURATION, is_wall ? "estimated" : ALWAYS_ESTIMATED},
        {"Self", self, CELL_DURATION, is_wall ? "self_estimated" : ALWAYS_ESTIMATED},
        waits.blocked,
        waits.preempted,
        METRIC_COLUMNS(metric, "total"),
        METRIC_COLUMNS(metric, "self"),
        metric_growth_column(metric, "self"),
        metric_calls_column(metric),
        {ranked->heading, ranked->name, CELL_TEXT, NULL},
        {0},
    };
    const char *order = sql_format("ORDER BY %s DESC, %s", keys[question->sort], ranked->tie_breakers);
    /* The rows are chosen first, so that a stack's text is built only for those. */
    const char *rows = sql_format("SELECT * FROM %s WHERE %s IN (SELECT %s FROM %s %s LIMIT :limit) %s", source,
                                  ranked->id, ranked->id, source, order, order);
    return question_answer(question,
                           &(Listing){.noun = ranked->noun, .columns = columns, .rows = rows, .source = source}, error);
}

bool answer_top_functions(Question *question, GError **error) {
    static const Ranked functions = {SHARE_OF_FUNCTIONS, "functions", "function_id",
                                     "Function",         "function",  "function, function_id"};
    return rank(question, &functions, error);
}

bool answer_stacks(Question *question, GError **error) {
    static const Ranked stacks = {SHARE_OF_STACKS, "stacks", "stack_id", "Stack", "stack", "stack_id"};
    return rank(question, &stacks, error);
}
