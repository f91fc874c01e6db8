/* Reads a sleeping thread's stack from outside, without stopping it. This is how the stack of a wait is found when the
 * kernel withholds it, or when the wait began before the recording. It needs the right to ptrace. */
#pragma once

#include "daemon/sampling/batch.h"

/* NULL if the thread is running, or may not be read. */
RawStack *blocked_stack(const AddressSpace *space, uint32_t tid);
bool blocked_stack_is_denied(uint32_t pid);
bool blocked_now(uint32_t tid);
