/* The instruction that calls a hook. One byte turns it into an instruction of the same length that does nothing, so no
 * thread can ever be in the middle of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint8_t *opcode;
    uint8_t calling_opcode, idle_opcode;
    uint8_t length;
    int32_t displacement;
} HookCall;

/* False unless `returns_to` follows a call that always leads to an exit hook, as one through a register need not. */
bool hook_call_find_exit(uintptr_t returns_to, HookCall *call);
bool hook_call_is_there(const HookCall *call);              /* its module may have been unloaded */
bool hook_call_is_in_nested_function(uintptr_t returns_to); /* of gcc's, which saves its static chain around the call */
/* Where the call before `returns_to` leads, if it has a fixed target; otherwise 0. The code must begin at `start`. */
uintptr_t hook_call_direct_target(uintptr_t start, uintptr_t returns_to);

/* A stub follows its call of the shim with these two. */
void *hook_call_record(uintptr_t returns_to);
bool hook_call_precedes_tail_call(uintptr_t returns_to);
/* For a tail call's probe: from the callee's hook to the end of the jump, and the place after the caller's exit probe.
 */
intptr_t hook_call_jump_distance(uintptr_t returns_to);
uintptr_t hook_call_after_exit(uintptr_t returns_to);
