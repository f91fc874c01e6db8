#include "client/profctl/analysis/export/stacks.h"

#include "client/profctl/analysis/export/stacks.sql.h"
#include "client/profctl/analysis/idle/idle.h"

#define HOOKS_ID (INT64_C(1) << 62)

/* A stack is left, with the time of its hooks, after all its callees. */
typedef struct {
    TreeStack *stack;
    bool is_leaving;
} Step;

struct ExportStacks {
    const ExportSubject *subject;
    StackTree *tree;
    StackTree *blocked; /* with idle time marked; NULL unless work time is wanted */
    GArray *steps;      /* that are still to come, the next one last */
    GArray *frames;
    ExportStack current;
};

sqlite3_stmt *export_stacks_frames(const ExportSubject *subject) {
    return database_query(subject->database, sql_frames, sql_named(":run", SQL_INT(subject->run)),
                          sql_named(":hooks", SQL_INT(HOOKS_ID)));
}

static int64_t amount_of(Database *database, const ChosenMetric *metric, const TreeStack *stack) {
    return !metric->name
               ? 0
               : database_integer(database, sql_amount, sql_named(":run", SQL_INT(metric->run)),
                                  sql_named(":metric", SQL_INT(metric->id)), sql_named(":stack", SQL_INT(stack->id)));
}

static void enter(ExportStacks *stacks, TreeStack *caller) {
    stack_tree_read_callees(stacks->tree, stacks->subject->database, stacks->subject->run, caller);
    g_array_append_vals(stacks->steps, &(Step){caller, true}, 1);
    for (TreeStack *callee = caller->first_child; callee; callee = callee->next_sibling)
        g_array_append_vals(stacks->steps, &(Step){callee, false}, 1);
}

ExportStacks *export_stacks_read(const ExportSubject *subject) {
    ExportStacks *stacks = g_new(ExportStacks, 1);
    *stacks = (ExportStacks){.subject = subject,
                             .tree = stack_tree_read_root(subject->database, subject->run),
                             .steps = g_array_new(FALSE, FALSE, sizeof(Step)),
                             .frames = g_array_new(FALSE, FALSE, sizeof(int64_t))};
    if (subject->time == TIME_WORK) {
        stacks->blocked = stack_tree_read_blocked(subject->database, subject->run);
        idle_mark(stacks->blocked, subject->database, subject->run);
    }
    enter(stacks, stack_tree_root(stacks->tree));
    return stacks;
}

void export_stacks_free(ExportStacks *stacks) {
    if (!stacks)
        return;
    for (guint i = stacks->steps->len; i-- > 0;)
        stack_tree_free_callees(g_array_index(stacks->steps, Step, i).stack);
    stack_tree_free(stacks->tree);
    stack_tree_free(stacks->blocked);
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
    const ExportSubject *subject = stacks->subject;
    const TreeStack *marked = stacks->blocked ? stack_tree_find(stacks->blocked, stack->id) : NULL;
    ExportStack own = stack_with(marked ? marked->self : stack->self);
    own.calls = stack->calls == TREE_UNKNOWN ? 0 : stack->calls;
    own.amount = amount_of(subject->database, &subject->metric, stack);
    for (size_t i = 0; i < EXPORT_HEAP_METRICS; i++)
        own.heap[i] = amount_of(subject->database, &subject->heap[i], stack);
    return own;
}

static const ExportStack *make_current(ExportStacks *stacks, ExportStack stack, size_t depth, int64_t frame) {
    const ExportSubject *subject = stacks->subject;
    int64_t *frames = (int64_t *)g_array_set_size(stacks->frames, (guint)depth)->data;
    frames[depth - 1] = frame;
    stack.frames = frames;
    stack.depth = depth;
    stack.weight = subject->metric.name ? stack.amount : subject->is_timed ? stack.ns[subject->time] : stack.calls;
    stacks->current = stack;
    return &stacks->current;
}

const ExportStack *export_stacks_next(ExportStacks *stacks) {
    while (stacks->steps->len) {
        Step step = g_array_index(stacks->steps, Step, stacks->steps->len - 1);
        g_array_set_size(stacks->steps, stacks->steps->len - 1);
        if (!step.is_leaving) {
            enter(stacks, step.stack);
            return make_current(stacks, own_figures(stacks, step.stack), step.stack->depth, step.stack->function->id);
        }
        TreeTime hooks = stack_tree_hooks_time(stacks->tree, step.stack);
        stack_tree_free_callees(step.stack);
        if (hooks.wall)
            return make_current(stacks, stack_with(hooks), step.stack->depth + 1, HOOKS_ID);
    }
    return NULL;
}
