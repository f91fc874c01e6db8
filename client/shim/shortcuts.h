/* A lane's shortcuts: a cache of its counted nodes, in pairs, which is all of the tree that the fast path sees. */
#pragma once

#include "client/shim/lane.h"

void shortcuts_start(Lane *lane);
void shortcuts_make_room(Lane *lane); /* for one more counted node */
void shortcuts_clear(Lane *lane);

static inline Shortcut *shortcuts_for(const Lane *lane, const Node *node) {
    return &lane->shortcuts[2 * ((node->key.hook + 2 * node->key.site + node->parent_id) & lane->shortcut_mask)];
}

/* The node's own, else a free one, else either. */
static inline Shortcut *shortcut_place(Lane *lane, const Node *node) {
    Shortcut *pair = shortcuts_for(lane, node);
    if (pair[0].node == node || pair[1].node == node)
        return pair + (pair[1].node == node);
    return pair + (pair[0].key.hook && (!pair[1].key.hook || lane_random(lane) % 2));
}

static inline void shortcuts_remove(Lane *lane, const Node *node) {
    Shortcut *shortcut = shortcut_place(lane, node);
    if (shortcut->node == node)
        shortcut->key.hook = 0;
}

static inline uint32_t shortcut_exit_offset(const Node *node) {
    return node->exits_by_tail_call ? node->slot_offset : 0;
}

static inline void shortcuts_add(Lane *lane, Node *node) {
    if (node->has_varying_frame || !lane->shortcut_mask)
        return;
    Shortcut *shortcut = shortcut_place(lane, node);
    shortcut->key.hook = 0; /* it matches nothing until it is whole */
    signal_fence();
    *shortcut = (Shortcut){.key = {.function = node->key.function, .site = node->key.site},
                           .parent_id = node->parent_id,
                           .exit_offset = shortcut_exit_offset(node),
                           .drop = node->drop,
                           .position = node->context->id,
                           .calls = &node->wire->counted_calls,
                           .node = node};
    signal_fence();
    shortcut->key.hook = node->key.hook;
}
