/* A lane's shortcuts: a direct-mapped cache of its counted nodes, which is all of the tree that the fast path sees. */
#pragma once

#include "client/shim/lane.h"

void shortcuts_start(Lane *lane);
void shortcuts_make_room(Lane *lane); /* for one more counted node */
void shortcuts_clear(Lane *lane);

static inline Shortcut *shortcut_for(const Lane *lane, uint32_t parent_id, CallKey key) {
    return &lane->shortcuts[(key.hook + 2 * key.site + parent_id) & lane->shortcut_mask];
}

static inline uint32_t shortcut_exit_offset(const Node *node) {
    return node->exits_by_tail_call ? node->slot_offset : 0;
}

static inline void shortcuts_add(Lane *lane, Node *node) {
    if (node->is_detour || node->has_varying_frame || !lane->shortcut_mask)
        return;
    Shortcut *shortcut = shortcut_for(lane, node->parent_id, node->key);
    shortcut->key.hook = 0; /* it matches nothing until it is whole */
    signal_fence();
    *shortcut = (Shortcut){.key = {.function = node->key.function, .site = node->key.site},
                           .parent_id = node->parent_id,
                           .exit_offset = shortcut_exit_offset(node),
                           .drop = node->drop,
                           .step = (int64_t)node->context->id - node->parent_id,
                           .calls = &node->wire->counted_calls,
                           .node = node};
    signal_fence();
    shortcut->key.hook = node->key.hook;
}
