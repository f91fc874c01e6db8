#include "daemon/regions/tree.h"

#include "daemon/regions/callers.h"
#include "schema/model/rules.h"
#include "schema/model/stacks.h"

void tree_init(Tree *tree, RegionLane *lane) {
    *tree = (Tree){.lane = lane,
                   .nodes = g_array_new(FALSE, TRUE, sizeof(TreeNode)),
                   .functions = g_array_new(FALSE, TRUE, sizeof(TreeFunction)),
                   .counters = g_array_new(FALSE, TRUE, sizeof(Counters))};
}

void tree_clear(Tree *tree) {
    g_clear_pointer(&tree->node_view.blocks, g_ptr_array_unref);
    g_clear_pointer(&tree->function_view.blocks, g_ptr_array_unref);
    for (uint32_t id = 0; id < tree->nodes->len; id++)
        g_clear_pointer(&tree_node(tree, id)->inserted, g_array_unref);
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

RunFunction *tree_resolve_function(Tree *tree, uint32_t id, WireAddress hook, Names *names, const Run *run) {
    if (!id || id >= tree->functions->len)
        return NULL;
    TreeFunction *function = tree_function(tree, id);
    WireFunction *wire = tree_wire_function(tree, id);
    if (function->stored)
        return function->stored;
    function->stored = names_function(names, wire->address, hook);
    WireAdvice advice = rules_advice(run, function->stored);
    if (tree->advised)
        wire->advice = advice;
    if (tree->advised && (advice == WIRE_KEEP_ALL || advice == WIRE_KEEP_TIMED))
        wire_renew_orders(tree->advised);
    return function->stored;
}

void tree_note_hooks(Tree *tree, Names *names, Run *run) {
    g_autoptr(GHashTable) noted = g_hash_table_new(NULL, NULL);
    for (; tree->noted_nodes < tree->node_view.count; tree->noted_nodes++) {
        WireNodeKey key = *(volatile WireNodeKey *)&tree_wire_node(tree, tree->noted_nodes)->key;
        RunFunction *function = key.hook ? tree_resolve_function(tree, key.function, key.hook, names, run) : NULL;
        if (function && g_hash_table_add(noted, GSIZE_TO_POINTER(key.hook)))
            callers_note_hook(names, run, key.hook, function);
    }
}

static bool has_inserted(const TreeNode *node, const RunFunction *function) {
    for (guint i = 0; node->inserted && i < node->inserted->len; i++)
        if (g_array_index(node->inserted, InsertedCall, i).stack->function == function)
            return true;
    return false;
}

/* Asks the lane's tree, because the run's stacks lose their callers once there are too many. */
static bool has_shown_caller(const Tree *tree, const TreeNode *node, const RunFunction *function) {
    while (!has_inserted(node, function) && node->caller) {
        node = tree_node(tree, node->caller);
        if (!node->is_hidden && tree_function(tree, node->function)->stored == function)
            return true;
    }
    return has_inserted(node, function);
}

static RunStack *calling_stack(const Tree *tree, const TreeNode *node) {
    return node->inserted ? g_array_index(node->inserted, InsertedCall, node->inserted->len - 1).stack
                          : tree_node(tree, node->caller)->stack;
}

static const RunFunction *function_around_regions(const Tree *tree, uint32_t id) {
    const RunFunction *function;
    while ((function = tree_function(tree, tree_node(tree, id)->function)->stored) && function->is_region)
        id = tree_node(tree, id)->caller;
    return function;
}

/* Only counted functions can be missing, and only those that come after the caller that the shim knows. */
static void insert_callers(Tree *tree, TreeNode *node, const GArray *callers, Run *run) {
    const RunFunction *known = function_around_regions(tree, node->caller);
    guint first = callers->len;
    while (first && g_array_index(callers, Caller, first - 1).function != known)
        first--;
    for (guint i = first; i < callers->len; i++) {
        RunFunction *function = g_array_index(callers, Caller, i).function;
        RunStack *caller = calling_stack(tree, node);
        if (!function->is_counted || (caller && caller->function == function))
            continue;
        SourceLine site = i ? g_array_index(callers, Caller, i - 1).line : (SourceLine){0};
        InsertedCall call = {.stack = run_stack(run, caller, function),
                             .edge = run_edge(run, caller ? caller->function : NULL, function, site),
                             .is_repeat = has_shown_caller(tree, node, function)};
        if (!node->inserted)
            node->inserted = g_array_new(FALSE, FALSE, sizeof call);
        g_array_append_val(node->inserted, call);
    }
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
    RunStack *caller = calling_stack(tree, node);
    node->stack = node->is_hidden ? caller : run_stack(run, caller, function->stored);
    node->is_repeat = function->stored && has_shown_caller(tree, node, function->stored);
    if (function->stored)
        function->stored->has_run_under |= node->is_under;
    function->is_shown |= !node->is_hidden;
}

static TreeNode resolve(Tree *tree, uint32_t id, const WireNodeKey *key, Names *names, Run *run) {
    TreeNode node = {.parent = key->parent, .context = key->context, .function = key->function};
    if (id == 0)
        return node;
    RunFunction *function = tree_resolve_function(tree, key->function, key->hook, names, run);
    node.caller = function ? find_caller(tree, key, function, names) : key->parent;
    if (function && !function->is_region && tree->noted_nodes && (key->flags & WIRE_NODE_MAY_LACK_CALLERS)) {
        g_autoptr(GArray) callers = callers_of_call(names, run, key->hook, key->site, function);
        if (callers)
            insert_callers(tree, &node, callers, run);
    }
    place_in_run(tree, id, &node, run);
    const RunStack *caller = calling_stack(tree, &node);
    const TreeNode *parent = tree_node(tree, node.caller);
    tree->is_full |= !function;
    node.is_stand_in = key->parent != 0 && parent->function == 0;
    if (function && !node.is_stand_in && !node.is_hidden)
        node.edge = run_edge(run, caller ? caller->function : NULL, function,
                             function->is_region ? names_line_before(names, key->site) : names_call_site(names, key));
    return node;
}

void tree_find_nodes(Tree *tree, Region *region, uint32_t nodes_left) {
    region_table_extend(region, &tree->node_view, &tree->lane->wire->nodes, sizeof(WireNode),
                        tree->nodes->len + nodes_left);
}

void tree_find_functions(Tree *tree, Region *region, const Run *run, uint32_t nodes_left) {
    /* A visit must replace what an earlier one has advised. */
    tree->advised = (run->rules.list->len || region->is_visited) && !region->has_other_reader ? region->header : NULL;
    region_table_extend(region, &tree->function_view, &tree->lane->wire->functions, sizeof(WireFunction),
                        tree->nodes->len + nodes_left);
    g_array_set_size(tree->functions, tree->function_view.count);
}

void tree_resolve_nodes(Tree *tree, Region *region, Names *names, Run *run, uint32_t *nodes_left) {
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
        *nodes_left -= *nodes_left > 0;
    }
    g_array_set_size(tree->counters, tree->nodes->len);
}

uint32_t tree_innermost_open_context(const Tree *tree) {
    for (uint32_t id = 1; id < tree->nodes->len; id++)
        if (PEEK(tree_wire_node(tree, id)->own) < 0)
            return tree_node(tree, id)->context;
    return 0;
}
