#include "client/profctl/verbs/report/stacks.h"

#include "client/profctl/verbs/report/stacks.sql.h"

enum { HOOKS_FUNCTION = -1 }; /* the page knows the hooks' rows by this */

typedef struct {
    int64_t calls, amount;
    TreeTime time;
    int64_t idle_total_ns;
    bool is_estimated, is_self_estimated;
} Figures;

static int by_weight(const void *one, const void *other, void *weights) {
    guint a = *(const guint *)one, b = *(const guint *)other;
    double difference = ((const double *)weights)[b] - ((const double *)weights)[a];
    return difference != 0 ? (difference > 0) - (difference < 0) : (a > b) - (a < b);
}

bool *stacks_pick(const StackTree *tree, const double *weights, size_t most) {
    g_autoptr(GArray) order = g_array_sized_new(FALSE, FALSE, sizeof(guint), tree->stacks->len);
    for (guint i = 1; i < tree->stacks->len; i++)
        g_array_append_val(order, i);
    if (order->len > most)
        g_array_sort_with_data(order, by_weight, (void *)weights);
    bool *is_shown = g_new0(bool, tree->stacks->len);
    is_shown[0] = true;
    for (guint i = 0; i < MIN(order->len, most); i++) {
        const TreeStack *stack = tree->stacks->pdata[g_array_index(order, guint, i)];
        is_shown[stack->index] = is_shown[stack->parent->index];
    }
    return is_shown;
}

json_t *stacks_pruning_note(size_t left_out) {
    return left_out ? json_sprintf("The %zu lightest stacks were pruned from the flame graph;"
                                   " their weight is in its frames named [smaller stacks].",
                                   left_out)
                    : json_null();
}

static void add_time(TreeTime *sum, TreeTime part) {
    sum->wall += part.wall;
    sum->wait += part.wait;
    sum->preempted += part.preempted;
    sum->idle += part.idle;
}

static void add_row(json_t *table, bool is_of_metric, const TreeStack *parent, int64_t id, int64_t function,
                    Figures own) {
    json_t *row = json_pack("[ooo]", rows_id(id), rows_id(parent->id), rows_id(function));
    if (is_of_metric)
        rows_extend(row, (int64_t[]){own.amount, own.is_self_estimated}, 2);
    else
        rows_extend(row,
                    (int64_t[]){own.calls, own.time.wall, own.time.wait, own.time.preempted, own.time.idle,
                                own.idle_total_ns, own.is_estimated, own.is_self_estimated},
                    8);
    rows_add(table, row);
}

/* The calls in each stack and beneath it. Unknown ones count as none, which the page takes as unknown. */
static int64_t *sum_calls(const StackTree *tree) {
    int64_t *calls = g_new0(int64_t, tree->stacks->len);
    for (guint i = tree->stacks->len; i-- > 1;) {
        const TreeStack *stack = tree->stacks->pdata[i];
        calls[i] += stack->calls == TREE_UNKNOWN ? 0 : stack->calls;
        calls[stack->parent->index] += calls[i];
    }
    return calls;
}

static void add_pruned(json_t *table, bool is_of_metric, const TreeStack *stack, const bool *is_shown,
                       const int64_t *calls) {
    Figures pruned = {0};
    bool has_pruned = false;
    for (const TreeStack *child = stack->first_child; child; child = child->next_sibling) {
        if (is_shown[child->index])
            continue;
        has_pruned = true;
        pruned.is_estimated = pruned.is_self_estimated = pruned.is_estimated || child->is_estimated;
        add_time(&pruned.time, child->total);
        pruned.amount += child->total_amount.amount;
        pruned.calls += child->has_time ? 0 : calls[child->index];
    }
    if (has_pruned)
        add_row(table, is_of_metric, stack, 0, 0, pruned);
}

void stacks_add(json_t *data, Database *database, const StackTree *tree, bool is_of_metric, size_t most) {
    g_autofree int64_t *calls = sum_calls(tree);
    g_autofree double *weights = g_new(double, tree->stacks->len);
    for (guint i = 0; i < tree->stacks->len; i++) {
        const TreeStack *stack = tree->stacks->pdata[i];
        weights[i] = (double)(is_of_metric      ? stack->total_amount.amount
                              : stack->has_time ? stack->total.wall
                                                : calls[i]);
    }
    g_autofree bool *is_shown = stacks_pick(tree, weights, most);
    json_t *table = rows_new(is_of_metric ? "id parent function_id self self_error"
                                          : "id parent function_id calls self_ns wait_self_ns "
                                            "preempted_self_ns idle_self_ns idle_total_ns"
                                            " estimated self_estimated");
    size_t left_out = 0;
    for (guint i = 0; i < tree->stacks->len; i++) {
        const TreeStack *stack = tree->stacks->pdata[i];
        left_out += !is_shown[i];
        if (!is_shown[i])
            continue;
        if (stack->parent) {
            add_row(table, is_of_metric, stack->parent, stack->id, stack->function->id,
                    (Figures){stack->calls == TREE_UNKNOWN ? 0 : stack->calls, stack->self_amount.amount, stack->self,
                              stack->total.idle, stack->is_estimated, stack->is_self_estimated});
            database_run(database, sql_show_function, sql_named(":function", SQL_INT(stack->function->id)));
        }
        add_pruned(table, is_of_metric, stack, is_shown, calls);
        TreeTime hooks = stack_tree_hooks_time(tree, stack);
        if (hooks.wall)
            add_row(table, is_of_metric, stack, 0, HOOKS_FUNCTION,
                    (Figures){.time = hooks, .is_estimated = true, .is_self_estimated = true});
    }
    json_object_set_new(data, "stacks", table);
    json_object_set_new(data, "pruning", stacks_pruning_note(left_out));
}
