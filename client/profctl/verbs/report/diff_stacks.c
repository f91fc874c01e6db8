#include "client/profctl/verbs/report/diff_stacks.h"

#include "client/profctl/analysis/diff/stack_changes.h"
#include "client/profctl/verbs/report/stacks.h"

enum { MOST_STACKS = 30000, NO_CHANGE = -1 };

static void add_row(json_t *table, int64_t id, const TreeStack *parent, int64_t function, const double values[2]) {
    rows_add(table, json_pack("[ooooo]", rows_id(id), rows_id(parent->id), rows_id(function), rows_number(values[0]),
                              rows_number(values[1])));
}

void diff_stacks_add(json_t *data, const Diff *diff) {
    g_autoptr(JointTree) all = stack_changes_read(diff);
    guint count = all->tree->stacks->len;
    g_autofree StackChange *totals = g_memdup2(all->data->data, count * sizeof(StackChange));
    g_autofree double *heaviness = g_new0(double, count);
    for (guint i = count; i-- > 1;) {
        const TreeStack *stack = all->tree->stacks->pdata[i];
        for (int side = 0; side < 2; side++)
            totals[stack->parent->index].own[side] += totals[i].own[side];
        heaviness[i] = totals[i].own[0] + totals[i].own[1];
    }
    g_autofree bool *is_shown = stacks_pick(all->tree, heaviness, MOST_STACKS);
    g_autofree bool *is_named = g_new0(bool, all->tree->functions->len);
    json_t *stacks = rows_new("id parent function_id a b"), *frames = rows_new("id name module change");
    size_t left_out = 0;
    for (guint i = 1; i < count; i++) {
        const TreeStack *stack = all->tree->stacks->pdata[i];
        const TreeFunction *function = stack->function;
        const StackChange *own = joint_tree_data(all, stack);
        if (heaviness[i] == 0)
            continue;
        left_out += !is_shown[i];
        if (is_shown[i])
            add_row(stacks, stack->id, stack->parent, function->id, own->own);
        else if (is_shown[stack->parent->index])
            add_row(stacks, 0, stack->parent, 0, totals[i].own);
        if (is_shown[i] && !is_named[function->id])
            rows_add(frames,
                     json_pack("[Iooi]", (json_int_t)function->id, rows_name(function->name),
                               page_text(function->module),
                               own->change ? (int)(own->change - (const Change *)diff->changes->data) : NO_CHANGE));
        is_named[function->id] |= is_shown[i];
    }
    json_object_update_new(
        data, json_pack("{so so so}", "stacks", stacks, "frames", frames, "pruning", stacks_pruning_note(left_out)));
}
