/* Reads the calling thread's stack by the compiler's unwind tables, at a few nanoseconds a frame. It takes no lock, and
 * reads no memory that the kernel has not said to be readable. Safe in a signal handler. */
#pragma once

#include "client/shim/heap/state.h"

/* A wrapper's frame pointer leads to this. */
typedef struct {
    uintptr_t frame_pointer, returns_to;
} WrapperFrame;

typedef struct {
    size_t depth;
    bool is_whole;
    bool is_in_allocator; /* another wrapper is further out. The stack then ends at that one's caller. */
} Backtrace;

bool backtrace_prepare(void);                                       /* in a quiet section */
Backtrace backtrace_read(HeapLane *lane, const WrapperFrame *from); /* into the lane's `returns` */
