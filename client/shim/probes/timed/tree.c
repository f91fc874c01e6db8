#include "client/shim/probes/timed/tree.h"

#include "client/shim/core/modules.h"
#include "client/shim/probes/detail/names.h"

#include <string.h>

enum {
    FIRST_BUCKET_BITS = 7,
    LANE_NODES = 1 << 18,
    REGION_NODES = 1 << 20,
    NODES_EVERY_LANE_GETS = 256,
};

static void link_node(Lane *lane, Node *node) {
    Node **bucket = tree_bucket(lane, node->parent_id, node->key);
    node->next_in_bucket = *bucket;
    *bucket = node;
}

/* If memory is refused the chains just get longer. */
static void spread_nodes(Lane *lane) {
    size_t count = (size_t)lane->tree.bucket_mask + 1;
    Node **old = lane->tree.buckets;
    Node **buckets =
        2 * (size_t)lane->tree.nodes.count > count ? arena_allocate(&lane->arena, 4 * count * sizeof *old) : NULL;
    if (!buckets)
        return;
    lane->tree.buckets = buckets;
    lane->tree.bucket_mask = (uint32_t)(4 * count - 1);
    for (size_t i = 0; i < count; i++)
        for (Node *node = old[i], *next; node; node = next) {
            next = node->next_in_bucket;
            link_node(lane, node);
        }
}

static Function **function_bucket(const Lane *lane, WireAddress address) {
    return &lane->tree.function_buckets[hash_word(address) >> lane->tree.function_bucket_shift];
}

static void link_function(Lane *lane, Function *function) {
    Function **bucket = function_bucket(lane, function->address);
    function->next_in_bucket = *bucket;
    *bucket = function;
}

static void spread_functions(Lane *lane) {
    size_t count = (size_t)1 << (64 - lane->tree.function_bucket_shift);
    Function **old = lane->tree.function_buckets;
    Function **buckets =
        lane->tree.functions.count > count ? arena_allocate(&lane->arena, 4 * count * sizeof *old) : NULL;
    if (!buckets)
        return;
    lane->tree.function_buckets = buckets;
    lane->tree.function_bucket_shift -= 2;
    for (size_t i = 0; i < count; i++)
        for (Function *function = old[i], *next; function; function = next) {
            next = function->next_in_bucket;
            link_function(lane, function);
        }
}

static Function *add_function(Lane *lane, WireAddress address) {
    Function *function = arena_allocate(&lane->arena, sizeof *function);
    if (!function || !(function->wire = lane_reserve_record(lane, &lane->tree.functions, sizeof *function->wire)))
        return NULL;
    function->address = function->wire->address = address;
    function->id = table_publish(&lane->tree.functions);
    return function;
}

static Function *find_or_add_function(Lane *lane, WireAddress address) {
    Function *function = *function_bucket(lane, address);
    while (function && function->address != address)
        function = function->next_in_bucket;
    if (!function && (function = add_function(lane, address))) {
        link_function(lane, function);
        spread_functions(lane);
    }
    return function;
}

/* What a node is, in terms that outlast the loader's addresses. */
typedef struct {
    Function *function;
    Probe *probe; /* NULL if it is no function's */
    WireAddress site, hook;
    uint32_t flags;
} Origin;

/* Of the nodes that are no function's call, such as the root and regions. */
static Probe always_timed = {.stays_timed = true};

/* With no `context` the node is its own. */
static Node *add_node(Lane *lane, Node *parent, Node *context, Origin origin) {
    Node *node = arena_allocate(&lane->arena, sizeof *node);
    WireNode *wire = node ? lane_reserve_record(lane, &lane->tree.nodes, sizeof *wire) : NULL;
    if (!wire)
        return NULL;
    uint32_t id = lane->tree.nodes.count;
    *node = (Node){.id = id,
                   .parent_id = parent ? parent->id : 0,
                   .drop = DROP_UNKNOWN,
                   .wire = wire,
                   .function = origin.function,
                   .probe = origin.probe ? origin.probe : &always_timed,
                   .parent = parent,
                   .context = context ? context : node,
                   .previous_in_lane = lane->tree.newest_node,
                   .site = origin.site,
                   .hook = origin.hook};
    wire->key = (WireNodeKey){.parent = node->parent_id,
                              .context = node->context->id,
                              .function = origin.function->id,
                              .flags = origin.flags,
                              .site = origin.site,
                              .hook = origin.hook};
    table_publish(&lane->tree.nodes);
    return lane->tree.newest_node = node;
}

bool tree_plant(Lane *lane) {
    lane->tree.bucket_mask = (1 << FIRST_BUCKET_BITS) - 1;
    lane->tree.function_bucket_shift = 64 - FIRST_BUCKET_BITS;
    lane->tree.buckets = arena_allocate(&lane->arena, sizeof(Node *) << FIRST_BUCKET_BITS);
    lane->tree.function_buckets = arena_allocate(&lane->arena, sizeof(Function *) << FIRST_BUCKET_BITS);
    Function *none = lane->tree.buckets && lane->tree.function_buckets ? add_function(lane, 0) : NULL;
    lane->tree.root = none ? add_node(lane, NULL, NULL, (Origin){.function = none}) : NULL;
    return lane->tree.root;
}

static Node *truncated_context(Lane *lane, Function *function) {
    Origin marker = {.function = lane->tree.root->function, .flags = WIRE_NODE_TRUNCATED};
    if (!lane->tree.truncated_root)
        lane->tree.truncated_root = add_node(lane, lane->tree.root, NULL, marker);
    if (!function->truncated && lane->tree.truncated_root)
        function->truncated = add_node(lane, lane->tree.truncated_root, NULL, (Origin){.function = function});
    return function->truncated;
}

/* The parent of a caller's callees once the tree is full, or NULL if it has none yet. */
static Node *truncated_parent(const Lane *lane, const Node *caller) {
    return caller == lane->tree.root ? lane->tree.root : caller->function->truncated;
}

static bool is_full(const Lane *lane) {
    return lane->tree.nodes.count >= LANE_NODES ||
           (lane->tree.nodes.count >= NODES_EVERY_LANE_GETS && lane->region->tree_nodes >= REGION_NODES);
}

static Node *nearest_place(Node *stack, const Function *function) {
    while (stack && stack->function != function)
        stack = stack->parent;
    return stack;
}

/* The context for a recursive call, or NULL if it needs a new one. It is the function's earlier place, unless another
 * function has appeared for the first time since. Otherwise all of the parent's call sites share one: only a function's
 * first place has a time for each call site, and a context for each would multiply the nodes beneath. */
static Node *recursive_context(Node *parent, Node *place) {
    const Node *step = parent;
    while (step != place && step->is_repeat)
        step = step->parent;
    if (step == place)
        return place;
    Node *sibling = parent->newest_repeat;
    while (sibling && sibling->function != place->function)
        sibling = sibling->previous_repeat;
    return sibling;
}

static void mark_repeat(Node *node) {
    node->is_repeat = true;
    node->previous_repeat = node->parent->newest_repeat;
    node->parent->newest_repeat = node;
}

/* Finds the node among those whose addresses coincide, and puts it where the fast path will meet it first. */
static Node *revive(Lane *lane, const Node *parent, CallKey key, Origin origin) {
    for (Node **link = tree_bucket(lane, parent->id, key); *link; link = &(*link)->next_in_bucket) {
        Node *node = *link;
        if (node->parent_id == parent->id && node->function == origin.function && node->site == origin.site &&
            node->hook == origin.hook && memcmp(&node->key, &key, sizeof key) == 0) {
            *link = node->next_in_bucket;
            link_node(lane, node);
            node->probe = origin.probe ? origin.probe : &always_timed;
            node->is_stale = false;
            return node;
        }
    }
    return NULL;
}

static Node *add_child(Lane *lane, Node *caller, CallKey key, Origin origin) {
    Node *parent = caller->context, *place = NULL, *context = NULL, *node = revive(lane, parent, key, origin);
    if (node)
        return node;
    if (is_full(lane)) {
        parent = caller == lane->tree.root ? lane->tree.root : truncated_context(lane, caller->function);
        if (!parent || !(context = truncated_context(lane, origin.function)))
            return NULL;
        if ((node = revive(lane, parent, key, origin)))
            return node;
    } else {
        place = nearest_place(parent, origin.function);
        context = place ? recursive_context(parent, place) : NULL;
        lane->region->tree_nodes++;
    }
    if (!(node = add_node(lane, parent, context, origin)))
        return NULL;
    if (place && !context)
        mark_repeat(node);
    node->key = key;
    link_node(lane, node);
    spread_nodes(lane);
    return node;
}

static bool locate_function(Region *region, uintptr_t function, WireAddress *located) {
    if (function & NAMED_FUNCTION)
        return (*located = names_publish(region, (const Name *)(function & ~NAMED_FUNCTION)));
    return modules_locate(region, function, true, located);
}

/* Before the call of a bare hook there is at most an endbr64 and a push. Without unwind tables, profd finds the start.
 */
static uintptr_t function_start(Lane *lane, CallKey key) {
    enum { FARTHEST_HOOK = 32 };
    if (!key_is_bare(key))
        return key.function;
    uintptr_t start = frame_rule_cached(lane->rules, key.hook)->code_start;
    return key.hook - start <= FARTHEST_HOOK ? start : key.hook - 1;
}

Probe *tree_probe_of(Lane *lane, CallKey key) {
    return probes_any_were_counted && !lane->measures_hooks ? probes_find(function_start(lane, key)) : NULL;
}

Function *tree_function_of(Lane *lane, CallKey key) {
    WireAddress address;
    return locate_function(lane->region, function_start(lane, key), &address) ? find_or_add_function(lane, address)
                                                                              : NULL;
}

static bool locate(Lane *lane, CallKey key, Origin *origin) {
    origin->flags = probes_any_were_counted ? WIRE_NODE_MAY_LACK_CALLERS : 0;
    if (!lane->measures_hooks && !(key.function & NAMED_FUNCTION)) {
        uintptr_t start = function_start(lane, key);
        if (!(origin->probe = probes_find_or_add(start, key, frame_rule_cached(lane->rules, key.hook))))
            return false;
    }
    WireAddress function = 0;
    if (!lane->measures_hooks && !(locate_function(lane->region, function_start(lane, key), &function) &&
                                   modules_locate(lane->region, key.hook, true, &origin->hook) &&
                                   modules_locate(lane->region, key.site, false, &origin->site)))
        return false;
    origin->function = find_or_add_function(lane, function);
    return origin->function;
}

Node *tree_find_child(const Lane *lane, const Node *caller, CallKey key) {
    Node *node = tree_find(lane, caller->context->id, key);
    const Node *stand_in = !node && lane->tree.truncated_root ? truncated_parent(lane, caller) : NULL;
    return stand_in ? tree_find(lane, stand_in->id, key) : node;
}

Node *tree_find_or_add(Lane *lane, Node *caller, CallKey key) {
    Node *node = tree_find_child(lane, caller, key);
    if (node && !node->is_stale)
        return node;
    Setup setup = lane_setup_begin(lane);
    Origin origin = {0};
    node = locate(lane, key, &origin) ? add_child(lane, caller, key, origin) : NULL;
    lane_setup_end(lane, setup);
    return node;
}

static bool has_twin(const Lane *lane, const Node *foreign) { return !foreign->parent || foreign->twin_lane == lane; }

static Node *add_twin(Lane *lane, const Node *foreign) {
    if (foreign->function->id == 0) /* the marker above truncated stacks, which its children bring along */
        return lane->tree.root;
    Function *function = find_or_add_function(lane, foreign->function->address);
    if (!function)
        return NULL;
    if (!foreign->key.hook)
        return truncated_context(lane, function);
    Origin origin = {.function = function,
                     .probe = foreign->probe,
                     .flags = foreign->wire->key.flags,
                     .site = foreign->site,
                     .hook = foreign->hook};
    return add_child(lane, foreign->parent->parent ? foreign->parent->twin : lane->tree.root, foreign->key, origin);
}

Node *tree_twin(Lane *lane, Node *foreign) {
    foreign = foreign->context;
    if (!foreign->parent || lane->region != lane->outer->region)
        return lane->tree.root;
    if (has_twin(lane, foreign))
        return foreign->twin;
    Quiet quiet = quiet_begin();
    while (!has_twin(lane, foreign)) {
        Node *outermost = foreign;
        while (!has_twin(lane, outermost->parent))
            outermost = outermost->parent;
        if (!(outermost->twin = add_twin(lane, outermost)))
            break;
        outermost->twin_lane = lane;
    }
    quiet_end(quiet);
    return has_twin(lane, foreign) ? foreign->twin : lane->tree.root;
}

void tree_doubt_addresses(Lane *lane) {
    for (Node *node = lane->tree.newest_node; node; node = node->previous_in_lane) {
        node->is_stale = true;
        node->drop = DROP_UNKNOWN;
    }
    memset(lane->rules, 0, sizeof lane->rules);
    memset(lane->unwinding_rules, 0, sizeof lane->unwinding_rules);
}
