/* The one definition of idle time: a thread is idle while it is blocked because it has nothing to do. Any other wait
 * holds work up. Nothing records why a thread waits, so this judges by the call, and by where else the thread waits.
 *
 * 1. A wait for a lock, a disk or room to write holds work up, as does one that keeps others from a lock. A wait for
 *    a child thread or process is idle.
 * 2. Of two places where a thread waits, the one in the busier branch of its stacks is inside the work, and the other
 *    is where the thread rests.
 * 3. What is left is idle, unless it is a sleep or a read that makes a command take longer.
 *
 * A wait whose stack is unknown cannot be judged. It is set aside with the idle time, and named apart from it. */
#pragma once

#include "client/profctl/analysis/idle/wait_kind.h"

/* What hooks counted of the sleeps in a stack, or in its nearest caller that has some. All 0 without hooks. */
typedef struct {
    int64_t sleeps, ns;
    int64_t calls;     /* of that function */
    int64_t queued_ns; /* that other threads waited meanwhile, for a mutex that it held */
} HookedSleeps;

/* One thread's blocked time in one stack. */
typedef struct {
    const TreeStack *stack;
    WaitKind kind;
    int64_t ns;
    bool is_idle; /* the verdict */
    HookedSleeps hooked;
} ThreadWait;

typedef struct {
    int64_t total_ns; /* without waiting for a core, so that the load of the machine changes no verdict */
    int64_t cpu_ns;
    int64_t run_cpu_ns; /* of all threads */
    bool is_main;       /* the first thread of its process */
    bool is_of_command; /* which ends when its work is done, as a service does not */
} WaitingThread;

/* Sets is_idle in all the waits of one thread, and reorders them. */
void idle_judge(const WaitingThread *thread, ThreadWait *waits, size_t count);
