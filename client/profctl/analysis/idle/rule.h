/* The one definition of idle time: a thread is idle while it is blocked because it has nothing to do. Any other wait
 * holds work up. Nothing records why a thread waits, so this judges by the call, and by where else the thread waits.
 *
 * 1. A wait for a lock, a disk or room to write holds work up. A wait for a child thread or process is idle.
 * 2. Of two places where a thread waits, the one in the busier branch of its stacks is inside the work, and the other
 * is where the thread rests.
 * 3. What is left is idle, unless it is a sleep or a read that makes a command take longer.
 *
 * A wait whose stack is unknown cannot be judged. It is set aside with the idle time, and named apart from it. */
#pragma once

#include "client/profctl/analysis/idle/wait_kind.h"

/* One thread's blocked time in one stack. */
typedef struct {
    const TreeStack *stack;
    WaitKind kind;
    int64_t ns;
    bool is_idle; /* the verdict */
    bool is_rare; /* idle_is_rare() holds for the sleeps that hooks counted there */
} ThreadWait;

typedef struct {
    int64_t total_ns, cpu_ns;
    int64_t run_cpu_ns; /* of all threads */
    bool is_main;       /* the first thread of its process */
    bool is_of_command; /* which ends when its work is done, as a service does not */
} WaitingThread;

/* Whether few of a function's calls slept, so that it is no timer. */
bool idle_is_rare(int64_t sleeps, int64_t calls);

/* Sets is_idle in all the waits of one thread, and reorders them. */
void idle_judge(const WaitingThread *thread, ThreadWait *waits, size_t count);
