#include "daemon/ingest/tree.h"

#include "schema/store/rules.h"
#include "schema/store/stacks.h"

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

static CodeOwner owner_of_node(const Tree *tree, uint32_t id, Names *names) {
    const RunFunction *function = tree_function(tree, tree_node(tree, id)->function)->stored;
    return function && !function->is_region ? names_hook_owner(names, tree_wire_node(tree, id)->key.hook, function)
                                            : (CodeOwner){0};
}

/* An inlined call shares its host's frame, so the shim cannot see that a jump or an exception has left it.
 * The place from which the next call is made shows that. */
static uint32_t find_caller(const Tree *tree, const WireNodeKey *key, const RunFunction *callee, Names *names) {
    CodeOwner open = owner_of_node(tree, key->parent, names);
    CodeOwner calling = open.is_inlined && !callee->is_region ? names_call_owner(names, key, callee) : (CodeOwner){0};
    uint32_t id = key->parent;
    while (open.is_inlined && open.host == calling.host && open.function != calling.function) {
        id = tree_node(tree, id)->caller;
        open = owner_of_node(tree, id, names);
    }
    bool was_left = id != key->parent && open.function == calling.function &&
                    names_can_skip_inlined_exits(names, tree_wire_node(tree, key->parent)->key.hook);
    return was_left ? id : key->parent;
}

static void resolve_function(Tree *tree, const WireNodeKey *key, Names *names, const Run *run) {
    TreeFunction *function = tree_function(tree, key->function);
    WireFunction *wire = tree_wire_function(tree, key->function);
    function->stored = names_function(names, wire->address, key->hook);
    if (tree->is_advised)
        wire->advice = rules_advice(run, function->stored);
}

static bool leads_to(const RunStack *outer, const RunStack *stack) {
    while (stack && stack != outer)
        stack = stack->parent;
    return stack;
}

/* Asks the lane's tree, because the run's stacks lose their callers once there are too many. */
static bool is_shown_from(const Tree *tree, uint32_t id, const RunFunction *function) {
    for (; id; id = tree_node(tree, id)->parent)
        if (!tree_node(tree, id)->is_hidden && tree_function(tree, tree_node(tree, id)->function)->stored == function)
            return true;
    return false;
}

static void place_in_run(Tree *tree, uint32_t id, TreeNode *node, Run *run) {
    TreeFunction *function = tree_function(tree, node->function);
    const TreeNode *parent = tree_node(tree, node->caller);
    if (node->context != id) {
        const TreeNode *context = tree_node(tree, node->context);
        node->is_hidden = context->is_hidden;
        node->stack = context->stack;
        node->is_repeat = !context->is_stand_in;
        return;
    }
    node->is_under = parent->is_under || (function->stored && rules_choose_under(function->stored));
    node->is_hidden = function->stored && rules_hide(run, function->stored, node->is_under);
    node->stack = node->is_hidden ? parent->stack : run_stack(run, parent->stack, function->stored);
    node->is_repeat = function->stored && is_shown_from(tree, node->parent, function->stored);
    node->goes_back = node->is_repeat && !node->is_hidden && leads_to(node->stack, parent->stack);
    if (function->stored)
        function->stored->has_run_under |= node->is_under;
    function->is_shown |= !node->is_hidden;
}

static TreeNode resolve(Tree *tree, uint32_t id, const WireNodeKey *key, Names *names, Run *run) {
    TreeNode node = {.parent = key->parent, .context = key->context, .function = key->function};
    if (id == 0)
        return node;
    if (key->function && !tree_function(tree, key->function)->stored)
        resolve_function(tree, key, names, run);
    RunFunction *function = tree_function(tree, key->function)->stored;
    node.caller = function ? find_caller(tree, key, function, names) : key->parent;
    place_in_run(tree, id, &node, run);
    const TreeNode *parent = tree_node(tree, node.caller);
    tree->is_full |= !function;
    node.is_stand_in = key->parent != 0 && parent->function == 0;
    if (function && !node.is_stand_in && !node.is_hidden)
        node.edge = run_edge(run, parent->stack ? parent->stack->function : NULL, function,
                             function->is_region ? names_line_before(names, key->site) : names_call_site(names, key));
    return node;
}

void tree_extend(Tree *tree, Region *region, Names *names, Run *run, uint32_t *nodes_left) {
    WireLane *wire = tree->lane->wire;
    tree->is_advised = run->rules->len && !region->is_visited;
    /* Nodes first: then every function that they name has been published. */
    uint32_t most = tree->nodes->len + *nodes_left;
    region_table_extend(region, &tree->node_view, &wire->nodes, sizeof(WireNode), most);
    region_table_extend(region, &tree->function_view, &wire->functions, sizeof(WireFunction), most);
    g_array_set_size(tree->functions, tree->function_view.count);
    for (uint32_t id = tree->nodes->len; id < tree->node_view.count; id++) {
        WireNodeKey key = *(volatile WireNodeKey *)&tree_wire_node(tree, id)->key;
        if (!is_sound(tree, id, &key)) {
            tree->node_view.is_broken = true;
            region->is_damaged = true;
            tree->node_view.count = id;
            break;
        }
        TreeNode node = resolve(tree, id, &key, names, run);
        g_array_append_val(tree->nodes, node);
        --*nodes_left;
    }
    g_array_set_size(tree->counters, tree->nodes->len);
}

uint32_t tree_innermost_open_context(const Tree *tree) {
    for (uint32_t id = 1; id < tree->nodes->len; id++)
        if (PEEK(tree_wire_node(tree, id)->own) < 0)
            return tree_node(tree, id)->context;
    return 0;
}
