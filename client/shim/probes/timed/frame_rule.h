/* Finds where a function keeps its return address, from the unwind tables that the compiler left in the program.
 * That slot is what identifies a frame. x86-64 only. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FRAME_BASE_UNKNOWN,
    FRAME_BASE_STACK_POINTER,
    FRAME_BASE_FRAME_POINTER,
    FRAME_BASE_SIGNAL,
    /* gcc has realigned the stack. The word at `offset` from the frame pointer points just above the slot. */
    FRAME_BASE_REALIGNED,
} FrameBase;

typedef struct {
    uintptr_t hook;       /* the return address that the rule holds at */
    uintptr_t code_start; /* the machine code around it; size 0 if unknown */
    uint32_t code_size;
    int32_t offset; /* from the base register to just above the slot */
    FrameBase base : 8;
    bool is_outermost : 1;       /* it starts the process or a thread */
    int32_t saved_frame_pointer; /* from there to the caller's frame pointer; 0 if that is still in its register */
} FrameRule;

enum { FRAME_RULE_CACHE = 128 };

FrameRule frame_rule_find(uintptr_t hook);
/* The routine that handles exceptions in position-independent code at this return address, or 0. */
uintptr_t frame_rule_personality(uintptr_t hook);
/* Through a zeroed array of FRAME_RULE_CACHE rules. */
const FrameRule *frame_rule_cached(FrameRule *cache, uintptr_t hook);

static inline bool frame_rule_is_usable(const FrameRule *rule) {
    return rule->base == FRAME_BASE_STACK_POINTER || rule->base == FRAME_BASE_FRAME_POINTER;
}

/* `sp` is the address of the hook's own return address. Without a rule for it the stack is searched for `site`. */
uintptr_t frame_rule_slot(const FrameRule *rule, uintptr_t sp, uintptr_t frame_pointer, uintptr_t site);
