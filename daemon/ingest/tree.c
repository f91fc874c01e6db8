#include "daemon/ingest/tree.h"

void tree_init(Tree *tree, RegionLane *lane) {
    *tree = (Tree){.lane = lane,
                   .nodes = g_array_new(FALSE, TRUE, sizeof(TreeNode)),
                   .functions = g_array_new(FALSE, TRUE, sizeof(TreeFunction)),
                   .counters = g_array_new(FALSE, TRUE, sizeof(Counters))};
}

void tree_clear(Tree *tree) {
    g_clear_pointer(&tree->node_view.blocks, g_ptr_array_unref);
    g_clear_pointer(&tree->function_view.blocks, g_ptr_array_unref);
    g_array_unref(tree->nodes);
    g_array_unref(tree->functions);
    g_array_unref(tree->counters);
}

static bool is_sound(const Tree *tree, uint32_t id, const WireNodeKey *key) {
    if (key->function >= tree->functions->len)
        return false;
    if (id == 0)
        return key->parent == 0 && key->context == 0 && key->function == 0;
    if (!tree_is_context(tree, key->parent))
        return false;
    if (key->function == 0)
        return key->flags == WIRE_NODE_TRUNCATED && key->parent == 0 && key->context == id;
    return key->context == id ||
           (tree_is_context(tree, key->context) && tree_node(tree, key->context)->function == key->function);
}

static TreeNode resolve(Tree *tree, uint32_t id, const WireNodeKey *key, Names *names, Run *run) {
    TreeNode node = {.parent = key->parent, .context = key->context, .function = key->function};
    if (id == 0)
        return node;
    TreeFunction *function = tree_function(tree, key->function);
    if (key->function && !function->stored)
        function->stored = names_function(names, tree_wire_function(tree, key->function)->address, key->hook);
    const TreeNode *parent = tree_node(tree, key->parent);
    node.stack =
        key->context == id ? run_stack(run, parent->stack, function->stored) : tree_node(tree, key->context)->stack;
    node.is_stand_in = key->parent != 0 && parent->function == 0;
    if (key->function && !node.is_stand_in)
        node.edge =
            run_edge(run, tree_function(tree, parent->function)->stored, function->stored, names_call_site(names, key));
    return node;
}

void tree_extend(Tree *tree, Region *region, Names *names, Run *run, uint32_t *nodes_left) {
    WireLane *wire = tree->lane->wire;
    /* Nodes first: then every function that they name has been published. */
    uint32_t most = tree->nodes->len + *nodes_left;
    region_table_extend(region, &tree->node_view, &wire->nodes, sizeof(WireNode), most);
    region_table_extend(region, &tree->function_view, &wire->functions, sizeof(WireFunction), most);
    g_array_set_size(tree->functions, tree->function_view.count);
    for (uint32_t id = tree->nodes->len; id < tree->node_view.count; id++) {
        WireNodeKey key = *(volatile WireNodeKey *)&tree_wire_node(tree, id)->key;
        if (!is_sound(tree, id, &key)) {
            tree->node_view.is_broken = region->is_damaged = true;
            tree->node_view.count = id;
            break;
        }
        TreeNode node = resolve(tree, id, &key, names, run);
        g_array_append_val(tree->nodes, node);
        --*nodes_left;
    }
    g_array_set_size(tree->counters, tree->nodes->len);
}
