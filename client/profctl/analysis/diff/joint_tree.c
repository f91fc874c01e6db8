#include "client/profctl/analysis/diff/joint_tree.h"

#include "client/profctl/analysis/diff/match.h"

static guint hash_place(const void *key) {
    const TreeStack *stack = key;
    return g_direct_hash(stack->parent) * 31 + g_direct_hash(stack->function);
}

static gboolean same_place(const void *one, const void *other) {
    const TreeStack *a = one, *b = other;
    return a->parent == b->parent && a->function == b->function;
}

JointTree *joint_tree_new(size_t data_bytes) {
    JointTree *joint = g_new(JointTree, 1);
    *joint = (JointTree){.tree = stack_tree_new(),
                         .functions_by_key = g_hash_table_new(NULL, NULL),
                         .stacks_by_place = g_hash_table_new(hash_place, same_place),
                         .data = g_array_new(FALSE, TRUE, (guint)data_bytes)};
    g_array_set_size(joint->data, 1);
    return joint;
}

void joint_tree_free(JointTree *joint) {
    if (!joint)
        return;
    g_hash_table_unref(joint->functions_by_key);
    g_hash_table_unref(joint->stacks_by_place);
    g_array_unref(joint->data);
    stack_tree_free(joint->tree);
    g_free(joint);
}

static TreeFunction *namesake_of(JointTree *joint, const TreeFunction *function) {
    const char *name = match_plain_name(g_intern_string(function->name));
    const void *key = joint->key_of ? joint->key_of(function, joint->context) : NULL;
    key = key ? key : name;
    TreeFunction *namesake = g_hash_table_lookup(joint->functions_by_key, key);
    if (namesake)
        return namesake;
    namesake = stack_tree_add_function(
        joint->tree,
        (TreeFunction){.id = joint->tree->functions->len, .module = function->module, .calls = TREE_UNKNOWN});
    namesake->name = name;
    g_hash_table_insert(joint->functions_by_key, (void *)key, namesake);
    return namesake;
}

static TreeStack *child_of(JointTree *joint, TreeStack *parent, TreeFunction *function) {
    TreeStack wanted = {.id = joint->tree->stacks->len, .function = function, .parent = parent, .calls = TREE_UNKNOWN};
    TreeStack *child = g_hash_table_lookup(joint->stacks_by_place, &wanted);
    if (!child)
        g_hash_table_add(joint->stacks_by_place, child = stack_tree_add_stack(joint->tree, parent, wanted));
    return child;
}

TreeStack **joint_tree_match(JointTree *joint, const StackTree *run, bool folds_kernel) {
    g_autoptr(GHashTable) namesakes = g_hash_table_new(NULL, NULL); /* spares each stack the reading of a name */
    TreeStack **matches = g_new(TreeStack *, run->stacks->len);
    matches[0] = stack_tree_root(joint->tree);
    for (guint i = 1; i < run->stacks->len; i++) {
        const TreeStack *stack = run->stacks->pdata[i];
        TreeFunction *namesake = g_hash_table_lookup(namesakes, stack->function);
        if (!namesake)
            g_hash_table_insert(namesakes, stack->function, namesake = namesake_of(joint, stack->function));
        TreeStack *parent = matches[stack->parent->index];
        bool is_in_parent = folds_kernel && parent->function && g_strcmp0(stack->function->module, "[kernel]") == 0;
        matches[i] = is_in_parent ? parent : child_of(joint, parent, namesake);
    }
    g_array_set_size(joint->data, joint->tree->stacks->len);
    return matches;
}

void *joint_tree_data(const JointTree *joint, const TreeStack *stack) {
    return joint->data->data + (size_t)stack->index * g_array_get_element_size(joint->data);
}
