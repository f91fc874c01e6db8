/* A lane's calling-context tree: a node for each (context, function, call site), with repeats cut out of
 * recursion by the rule of schema/model/stacks.h. */
#pragma once

#include "client/shim/probes/lane.h"

/* A drop that no call has, since stack slots are aligned: the node's next call takes the slow path. */
enum { DROP_UNKNOWN = 1 };

static inline Node **tree_bucket(const Lane *lane, uint32_t parent_id, CallKey key) {
    return &lane->tree.buckets[(hash_word(key.site + (key.hook << 12) + ((uint64_t)parent_id << 24)) >> 40) &
                               lane->tree.bucket_mask];
}

static inline Node *tree_find(const Lane *lane, uint32_t parent_id, CallKey key) {
    Node *node = *tree_bucket(lane, parent_id, key);
    while (node && unlikely(node->key.hook != key.hook || node->key.site != key.site || node->parent_id != parent_id ||
                            node->key.function != key.function))
        node = node->next_in_bucket;
    return node;
}

/* Whether the call is laid out as the node's last was, which shows that the top frame is its caller. */
static inline bool tree_fits(const Node *node, const Frame *top, const Hook *hook) {
    return node && node->drop == top->sp - hook->sp &&
           *(const uintptr_t *)(hook->sp + node->slot_offset) == node->host.returns_to;
}

/* As tree_find(), but also among the nodes that stand in when the tree is full. */
Node *tree_find_child(const Lane *lane, const Node *caller, CallKey key);
/* NULL only if memory is refused. */
Node *tree_find_or_add(Lane *lane, Node *caller, CallKey key);
/* The node of this lane that has the same stack as `foreign` has in the outer lane. */
Node *tree_twin(Lane *lane, Node *foreign);

Probe *tree_probe_of(Lane *lane, CallKey key); /* NULL if it has none, or while all are timed */

/* These need a quiet section. */
Function *tree_function_of(Lane *lane, CallKey key); /* NULL only if memory is refused */
bool tree_plant(Lane *lane);
void tree_doubt_addresses(Lane *lane); /* after a module was unloaded */
