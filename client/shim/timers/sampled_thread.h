/* A sampled thread: its timer, and the alternate stack that the signal is taken on, since a coroutine's stack may have
 * no room for it. Both are set up as the thread starts, and kept for another thread when it ends. */
#pragma once

#include "client/shim/system.h"

#include <signal.h>

typedef struct {
    void *routine, *argument;
} ThreadStart;

typedef struct {
    ThreadStart start;
    uint64_t created_ns;
    uint32_t tid;
    _Atomic int timer_plus_one;
    uintptr_t stack_top; /* or an address that has nothing to do with the stack */
    void *signal_stack;
} SampledThread;

extern uint64_t sampled_threads_period_ns;

/* Samples the calling thread, as the first of a new program or of a forked child. Quiet sections only. */
void sampled_threads_start(uint64_t period_ns);
void sampled_threads_stop(void); /* all of them, for good */

/* These two are for the thread that creates another. NULL if the new one is not to be sampled. */
SampledThread *sampled_thread_prepare(ThreadStart start);
void sampled_thread_release(SampledThread *thread);
ThreadStart sampled_thread_begin(SampledThread *thread); /* on the new thread */

SampledThread *sampled_thread_at(int index); /* for the signal handler; NULL if there is none */

/* Does what sigaltstack() does, through `perform`, as if the shim had no alternate stack. */
int sampled_thread_set_stack(int (*perform)(const stack_t *, stack_t *), const stack_t *wanted, stack_t *earlier);
