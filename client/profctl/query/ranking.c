/* The subjects that rank a run's functions or stacks by time. */
#include "client/profctl/command.h"
#include "client/profctl/query/subjects.h"

typedef struct {
    const char *noun, *view, *intervals, *id;
    const char *before_sums, *after_sums; /* the view's other columns, in its order */
    const char *heading, *name;
    bool is_of_stacks;
} Ranked;

/* The rows of the view, or rows like them for the window. */
static char *source_of(const Question *question, const Ranked *ranked) {
    if (!question->window.is_set)
        return g_strdup_printf("(SELECT * FROM %s WHERE run_id = ?1)", ranked->view);
    return g_strdup_printf(
        "(SELECT %s, iif(v.calls IS NULL, NULL, w.calls) AS calls, w.total_ns, w.self_ns, %s,"
        " w.total_ns - w.wait_total_ns AS cpu_total_ns, w.self_ns - w.wait_self_ns AS cpu_self_ns,"
        " w.wait_total_ns, w.wait_self_ns FROM (SELECT %s, sum(calls) AS calls, sum(total_ns) AS total_ns,"
        " min(sum(self_ns), sum(total_ns)) AS self_ns, sum(wait_total_ns) AS wait_total_ns,"
        " sum(wait_self_ns) AS wait_self_ns FROM %s WHERE " IN_WINDOW " GROUP BY 1) AS w JOIN %s AS v USING (%s))",
        ranked->before_sums, ranked->after_sums, ranked->id, ranked->intervals, ranked->view, ranked->id);
}

static bool rank(Question *question, const Ranked *ranked, GError **error) {
    bool is_wall = question->time == TIME_WALL, is_sampled = question_is_sampled(question);
    if (!is_wall && !is_sampled)
        return fail(error, "run %ld was not sampled, so it has wall time only; 'profctl record' samples",
                    question->run);
    if (question->window.is_set)
        window_fit(question->database, question->run, ranked->is_of_stacks, &question->window);
    static const char *const totals[] = {"total_ns", "cpu_total_ns", "wait_total_ns"};
    static const char *const selves[] = {"self_ns", "cpu_self_ns", "wait_self_ns"};
    const char *self = question->splits_inlined ? "source_self_ns" : selves[question->time];
    const char *keys[] = {[SORT_SELF] = self, [SORT_TOTAL] = totals[question->time], [SORT_CALLS] = "calls"};
    TableColumn columns[6] = {
        {"Total", totals[question->time], CELL_DURATION, is_wall ? "estimated" : ALWAYS_ESTIMATED},
        {"Self", self, CELL_DURATION, is_wall ? "self_estimated" : ALWAYS_ESTIMATED}};
    size_t count = 2;
    if (is_wall && is_sampled && !question->splits_inlined)
        columns[count++] = (TableColumn){"Waiting", "wait_self_ns", CELL_DURATION, ALWAYS_ESTIMATED};
    columns[count++] = (TableColumn){"Calls", "calls", CELL_NUMBER, NULL};
    columns[count] = (TableColumn){ranked->heading, ranked->name, CELL_TEXT, NULL};

    g_autofree char *source = source_of(question, ranked);
    g_autofree char *order = g_strdup_printf("ORDER BY %s DESC, %s%s", keys[question->sort],
                                             ranked->is_of_stacks ? "" : "function, ", ranked->id);
    /* The rows are chosen first, so that a stack's text is built only for those. */
    g_autofree char *rows = g_strdup_printf("SELECT * FROM %s WHERE %s IN (SELECT %s FROM %s %s LIMIT ?5) %s", source,
                                            ranked->id, ranked->id, source, order, order);
    return question_answer(question, &(Listing){ranked->noun, columns, rows, source}, error);
}

bool answer_top_functions(Question *question, GError **error) {
    static const Ranked functions = {.noun = "functions",
                                     .view = "function_stats",
                                     .intervals = "function_intervals",
                                     .id = "function_id",
                                     .before_sums = "run_id, function_id, function, module, file, line",
                                     .after_sums = "NULL AS max_ns, estimated, self_estimated, NULL AS source_self_ns",
                                     .heading = "Function",
                                     .name = "function"};
    return rank(question, &functions, error);
}

bool answer_stacks(Question *question, GError **error) {
    static const Ranked stacks = {.noun = "stacks",
                                  .view = "stack_stats",
                                  .intervals = "stack_intervals",
                                  .id = "stack_id",
                                  .before_sums = "run_id, stack_id, stack",
                                  .after_sums = "estimated, self_estimated, parent_id, function_id",
                                  .heading = "Stack",
                                  .name = "stack",
                                  .is_of_stacks = true};
    return rank(question, &stacks, error);
}
