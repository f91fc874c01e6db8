/* Brings the shadow stack back in line with the machine's when entries and exits did not pair up: after longjmp, an
 * exception, vfork, or a switch of stacks. A hook comes here whenever its call is not laid out as it was last time. */
#pragma once

#include "client/shim/probes/lane.h"

void repair_and_begin(Lane *lane, const Hook *hook);
/* For a call that was made by a jump, which is the hook's site. Returns whether the jumping call was a timed one. That
 * then lasts until its callee ends. */
bool repair_and_begin_tail_call(Lane *lane, const Hook *hook);
void repair_and_end(Lane *lane, const Hook *hook);
/* Makes the top the innermost call that leads to the hook, and begins nothing. */
void repair_top(Lane *lane, const Hook *hook);
/* Before a jump to where `target` would return. It does nothing unless the unwind tables lead to an open call. */
void repair_for_jump(Lane *lane, const Hook *target);
void repair_after_pause(Lane *lane, const Hook *hook);
void repair_end_from(Lane *lane, const Frame *first_dead);

/* Whether a signal handler that interrupted the lane's hook at `hook_sp` has since jumped out of it for good. */
bool repair_hook_was_abandoned(const Lane *lane, uintptr_t hook_sp, const Hook *now);
/* Whether the hook at `hook_sp` is among the calls that a jump to where `target` would return leaves. */
bool repair_jump_leaves_hook(FrameRule *cache, uintptr_t hook_sp, const Hook *jumper, const Hook *target);

/* A compiler may jump to the exit hook once the frame is gone, so that it returns for the function. */
static inline bool exit_is_tail_call(CallKey key) { return key.hook == key.site; }

static inline bool exit_matches(const Frame *frame, CallKey key, uintptr_t sp) {
    return sp == (exit_is_tail_call(key) ? frame_slot(frame) : frame->sp) && key_is_of(frame->node->key, key.function);
}
