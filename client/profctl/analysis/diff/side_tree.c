#include "client/profctl/analysis/diff/side_tree.h"

#include "client/profctl/analysis/diff/side_tree.sql.h"
#include "client/profctl/analysis/idle/idle.h"

static void take_amounts_as_times(StackTree *tree, Database *database, const ChosenMetric *metric) {
    for (guint i = 0; i < tree->stacks->len; i++) {
        TreeStack *stack = tree->stacks->pdata[i];
        stack->total = (TreeTime){.wall = stack->total_amount.amount};
        stack->self = (TreeTime){.wall = stack->self_amount.amount};
    }
    for (guint i = 0; i < tree->functions->len; i++) {
        TreeFunction *function = tree->functions->pdata[i];
        function->total = function->self = (TreeTime){0};
        function->is_estimated = false;
    }
    sqlite3_stmt *row =
        database_query(database, sql_fill(sql_function_amounts, "rows", metric_rows(metric, METRIC_OF_FUNCTIONS)));
    while (database_next_row(database, row)) {
        TreeFunction *function = stack_tree_function(tree, sqlite3_column_int64(row, 0));
        function->total.wall = sqlite3_column_int64(row, 1);
        function->self.wall = sqlite3_column_int64(row, 2);
    }
}

static void add_preemption(TreeTime *time, int64_t ns, bool was_waiting) {
    time->preempted += ns;
    time->wait += was_waiting ? 0 : ns;
}

/* For a run whose samples do not tell, the hooks know of the longer preemptions. */
static void take_hooks_preemption(StackTree *tree, Database *database, const SideRun *run) {
    sqlite3_stmt *row = database_query(database, sql_hooks_preemption, sql_named(":run", SQL_INT(run->id)));
    while (database_next_row(database, row)) {
        TreeStack *stack = stack_tree_find(tree, sqlite3_column_int64(row, 0));
        if (!stack || !stack->function->id)
            continue;
        int64_t ns =
            MIN(sqlite3_column_int64(row, 1), run->has_unsplit_waiting ? tree_blocked(stack->self) : stack->self.wall);
        add_preemption(&stack->self, ns, run->has_unsplit_waiting);
        add_preemption(&stack->function->self, ns, run->has_unsplit_waiting);
    }
}

StackTree *side_tree_read(const Side *side, const SideRun *run) {
    StackTree *tree = stack_tree_read_metric(side->database, run->id, &run->metric);
    if (run->metric.name)
        take_amounts_as_times(tree, side->database, &run->metric);
    else if (run->sample_ns == 0 || run->has_unsplit_waiting)
        take_hooks_preemption(tree, side->database, run);
    return tree;
}

StackTree *side_tree_read_waits(const Side *side, const SideRun *run) {
    StackTree *tree = stack_tree_read_blocked(side->database, run->id);
    idle_mark(tree, side->database, run->id);
    return tree;
}
