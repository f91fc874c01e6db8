/* WaitKind: what a blocked thread waits for, as far as the call that it is in can tell. */
#pragma once

#include "client/profctl/analysis/stack_tree.h"

/* Where the calls of one stack disagree, the later of these holds. */
typedef enum {
    WAIT_UNKNOWN,
    WAIT_SLEEP,    /* for time to pass */
    WAIT_READ,     /* for data, which may be a request or a reply */
    WAIT_SIGNAL,   /* for another thread's signal or for a descriptor, as in pthread_cond_wait or poll */
    WAIT_EVENT,    /* in a call that is made for a main loop, such as epoll_wait or accept */
    WAIT_CHILD,    /* for a thread or process to end, whose own work is in the profile */
    WAIT_RESOURCE, /* for a lock, a disk or room to write */
    WAIT_UNSEEN,   /* the kernel did not show its stack */
} WaitKind;

/* By the whole names of the calls of libc and of language runtimes. */
WaitKind wait_kind_of_call(const char *name);
WaitKind wait_kind_of_stack(const TreeStack *stack);
const TreeStack *wait_call_of_stack(const TreeStack *stack); /* the outermost of those calls, or else the stack */
