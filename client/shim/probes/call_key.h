/* What tells one firing of a hook from another. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uintptr_t function;
    uintptr_t site; /* where the function returns to */
    uintptr_t hook; /* where the hook returns to */
} CallKey;

/* A bare entry hook is not told its function, and stands for it. A bare exit hook knows only that it had such a one. */
enum { ANY_BARE_FUNCTION = 1 };
static inline bool key_is_bare(CallKey key) { return key.function == key.hook; }
static inline bool key_is_of(CallKey key, uintptr_t function) {
    return function == ANY_BARE_FUNCTION ? key_is_bare(key) : key.function == function;
}

/* One firing of a hook. A slot is the address at which a return address is stored. */
typedef struct {
    CallKey key;
    uintptr_t sp; /* the hook's own slot, which is also that of any function that its caller calls */
    uintptr_t frame_pointer;
    bool is_patch; /* and not a compiler's call */
} Hook;
