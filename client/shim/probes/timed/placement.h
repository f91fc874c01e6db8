/* What two calls' places on the machine's stack say about how they are related. Stacks grow downwards. */
#pragma once

#include "client/shim/probes/lane.h"

/* Calls further apart than this are not assumed to be on one stack. */
enum { NEAR_BYTES = 4096 };

#define NOT_BENEATH UINTPTR_MAX
/* The place of a region that is inside no call. */
#define ABOVE_ALL_STACKS (UINT64_C(1) << 62)

/* One of them is inlined in the other, or the same call was made again. */
static inline bool shares_frame(const Call *open, const Call *call) {
    return open->slot == call->slot && open->host.returns_to == call->host.returns_to;
}

/* 0 for a plain call from `open`; more after pushed arguments, alloca, a signal, or functions without hooks. */
static inline uintptr_t gap_beneath(const Call *open, const Call *call) {
    return open->sp >= call->slot ? open->sp - call->slot : NOT_BENEATH;
}

static inline bool returns_into(const Call *open, const Call *call) {
    return call->host.returns_to - open->host.code_start - 1 < open->host.code_size;
}

/* Among calls that share a frame: `call` starts `open` again, so `open` was jumped out of.
 * `is_outermost` says that `open` is the first of them. */
static inline bool replaces(const Call *open, bool is_outermost, const Call *call) {
    if (call->key.hook == wire_patch_hook(call->host.code_start))
        return true;
    if (open->key.function == call->key.function)
        return open->key.hook == call->key.hook;
    return key_is_bare(call->key) ||
           (is_outermost && !key_is_bare(open->key) && call->host.code_start == call->key.function);
}

/* Whether the call's return address is still in its slot. Its stack may have been unmapped since, so `readable_page`
 * carries the last page that was found safe from one check to the next. */
static inline bool is_intact(const Call *open, uintptr_t *readable_page) {
    if (open->slot == ABOVE_ALL_STACKS)
        return true;
    if (open->slot / PAGE_BYTES != *readable_page && !system_can_read(open->slot))
        return false;
    *readable_page = open->slot / PAGE_BYTES;
    return *(const volatile uintptr_t *)open->slot == open->host.returns_to;
}
