#include "client/profctl/analysis/diff/stack_changes.h"

#include "client/profctl/analysis/diff/match.h"
#include "client/profctl/analysis/diff/measure.h"

/* To a GPtrArray of the Changes with each name. */
static GHashTable *index_by_name(const GArray *changes) {
    GHashTable *by_name = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < changes->len; i++) {
        Change *change = &g_array_index(changes, Change, i);
        if (!g_hash_table_contains(by_name, change->name))
            g_hash_table_insert(by_name, (void *)change->name, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_name, change->name), change);
    }
    return by_name;
}

static const void *change_of(const TreeFunction *function, void *by_name) {
    const GPtrArray *namesakes = g_hash_table_lookup(by_name, match_plain_name(g_intern_string(function->name)));
    const Change *likest = NULL;
    int most = -1;
    for (guint i = 0; namesakes && i < namesakes->len; i++) {
        const Change *change = namesakes->pdata[i];
        int likeness = match_likeness(change->file, change->module, function->file, function->module);
        likest = likeness > most ? change : likest;
        most = MAX(most, likeness);
    }
    return likest;
}

static void add_run(JointTree *joint, const Diff *diff, int side, const SideRun *run, double weight) {
    g_autoptr(StackTree) tree = diff_read_tree(diff, &diff->sides[side], run);
    g_autofree double *values = measure_stacks(tree, diff->criteria.metric, diff->hooks_only);
    g_autofree TreeStack **matches = joint_tree_match(joint, tree, false);
    for (guint i = 1; i < tree->stacks->len; i++) {
        StackChange *stack = joint_tree_data(joint, matches[i]);
        stack->own[side] += weight * values[i];
        if (!stack->change)
            stack->change = change_of(((const TreeStack *)tree->stacks->pdata[i])->function, joint->context);
    }
}

JointTree *stack_changes_read(const Diff *diff) {
    JointTree *joint = joint_tree_new(sizeof(StackChange));
    g_autoptr(GHashTable) by_name = index_by_name(diff->changes);
    joint->key_of = change_of;
    joint->context = by_name;
    for (int i = 0; i < 2; i++) {
        const Side *side = &diff->sides[i];
        const SideRun *runs = (const SideRun *)side->runs->data;
        for (const SideRun *run = runs; run < runs + side->runs->len; run++)
            if (!run->is_left_out)
                add_run(joint, diff, i, run, 1 / (side_count_kept(side) * (side->is_per_second ? run->seconds : 1)));
    }
    joint->key_of = NULL;
    return joint;
}
