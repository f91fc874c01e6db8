#include "client/profctl/analysis/export/stacks.h"

#include "client/profctl/analysis/export/stacks.sql.h"
#include "client/profctl/analysis/idle/idle.h"

#define HOOKS_ID (INT64_C(1) << 62)

typedef struct {
    const TreeStack *stack;
    bool is_its_hooks;
} Step;

struct ExportStacks {
    const ExportSubject *subject;
    StackTree *tree;
    int64_t *amounts, *heap[EXPORT_HEAP_METRICS]; /* by a stack's index; NULL if not wanted */
    GArray *steps;                                /* that are still to come, the next one last */
    GArray *frames;
    ExportStack current;
};

sqlite3_stmt *export_stacks_frames(const ExportSubject *subject) {
    return database_query(subject->database, sql_frames, sql_named(":run", SQL_INT(subject->run)),
                          sql_named(":hooks", SQL_INT(HOOKS_ID)));
}

static int64_t *read_amounts(const StackTree *tree, Database *database, const ChosenMetric *metric) {
    if (!metric->name)
        return NULL;
    int64_t *amounts = g_new0(int64_t, tree->stacks->len);
    sqlite3_stmt *row = database_query(database, sql_amounts, sql_named(":run", SQL_INT(metric->run)),
                                       sql_named(":metric", SQL_INT(metric->id)));
    while (database_next_row(database, row)) {
        const TreeStack *stack = stack_tree_find(tree, sqlite3_column_int64(row, 0));
        if (stack)
            amounts[stack->index] = sqlite3_column_int64(row, 1);
    }
    return amounts;
}

static int by_falling_function(const void *one, const void *other) {
    int64_t a = ((const Step *)one)->stack->function->id, b = ((const Step *)other)->stack->function->id;
    return (a < b) - (a > b);
}

static void add_callees(ExportStacks *stacks, const TreeStack *caller) {
    if (stack_tree_hooks_time(stacks->tree, caller).wall)
        g_array_append_vals(stacks->steps, &(Step){caller, true}, 1);
    guint first = stacks->steps->len;
    for (const TreeStack *callee = caller->first_child; callee; callee = callee->next_sibling)
        g_array_append_vals(stacks->steps, &(Step){callee, false}, 1);
    if (caller->first_child)
        qsort(&g_array_index(stacks->steps, Step, first), stacks->steps->len - first, sizeof(Step),
              by_falling_function);
}

ExportStacks *export_stacks_read(const ExportSubject *subject) {
    ExportStacks *stacks = g_new(ExportStacks, 1);
    *stacks = (ExportStacks){.subject = subject,
                             .tree = stack_tree_read_whole(subject->database, subject->run),
                             .steps = g_array_new(FALSE, FALSE, sizeof(Step)),
                             .frames = g_array_new(FALSE, FALSE, sizeof(int64_t))};
    if (subject->time == TIME_WORK)
        idle_mark(stacks->tree, subject->database, subject->run);
    stacks->amounts = read_amounts(stacks->tree, subject->database, &subject->metric);
    for (size_t i = 0; i < EXPORT_HEAP_METRICS; i++)
        stacks->heap[i] = read_amounts(stacks->tree, subject->database, &subject->heap[i]);
    add_callees(stacks, stack_tree_root(stacks->tree));
    return stacks;
}

void export_stacks_free(ExportStacks *stacks) {
    if (!stacks)
        return;
    stack_tree_free(stacks->tree);
    g_free(stacks->amounts);
    for (size_t i = 0; i < EXPORT_HEAP_METRICS; i++)
        g_free(stacks->heap[i]);
    g_array_unref(stacks->steps);
    g_array_unref(stacks->frames);
    g_free(stacks);
}

/* A window can cut between a call's time and the samples that later divide it, and no format takes a negative time. */
static ExportStack stack_with(TreeTime own) {
    own.wall = MAX(own.wall, 0);
    own.wait = CLAMP(own.wait, 0, own.wall);
    own.preempted = CLAMP(own.preempted, 0, own.wait);
    own.idle = CLAMP(own.idle, 0, tree_blocked(own));
    ExportStack stack = {0};
    for (TimeKind kind = 0; kind < TIME_KINDS; kind++)
        stack.ns[kind] = time_of(own, kind);
    return stack;
}

static ExportStack own_figures(const ExportStacks *stacks, const TreeStack *stack) {
    ExportStack own = stack_with(stack->self);
    own.calls = stack->calls == TREE_UNKNOWN ? 0 : stack->calls;
    own.amount = stacks->amounts ? stacks->amounts[stack->index] : 0;
    for (size_t i = 0; i < EXPORT_HEAP_METRICS; i++)
        own.heap[i] = stacks->heap[i] ? stacks->heap[i][stack->index] : 0;
    return own;
}

const ExportStack *export_stacks_next(ExportStacks *stacks) {
    if (!stacks->steps->len)
        return NULL;
    Step step = g_array_index(stacks->steps, Step, stacks->steps->len - 1);
    g_array_set_size(stacks->steps, stacks->steps->len - 1);
    ExportStack *next = &stacks->current;
    if (step.is_its_hooks) {
        *next = stack_with(stack_tree_hooks_time(stacks->tree, step.stack));
    } else {
        *next = own_figures(stacks, step.stack);
        add_callees(stacks, step.stack);
    }
    next->depth = step.stack->depth + step.is_its_hooks;
    int64_t *frames = (int64_t *)g_array_set_size(stacks->frames, (guint)next->depth)->data;
    frames[next->depth - 1] = step.is_its_hooks ? HOOKS_ID : step.stack->function->id;
    next->frames = frames;
    const ExportSubject *subject = stacks->subject;
    next->weight = subject->metric.name ? next->amount : subject->is_timed ? next->ns[subject->time] : next->calls;
    return next;
}
