/* TimedThread: one thread's account and samples, on their way into batches. It is told all that it knows. */
#pragma once

#include "daemon/sampling/timers/account.h"

typedef struct {
    ThreadLabel label;
    bool has_account;
    Account account;
    RawStack *waiting; /* where it was blocked at the last reading; may be NULL */
    RawStack *last_sample;
    int64_t running_ns, sampled_ns; /* in all batches */
    int64_t active_at_ns;           /* the last reading by which it had run */
    int64_t gone_at_ns;             /* 0 while it lives */
    bool is_in_batch;
} TimedThread;

TimedThread *timed_thread_new(uint32_t pid, uint32_t tid);
void timed_thread_free(TimedThread *thread);

void timed_thread_name(TimedThread *thread, const char *name);
/* `waiting` is where it is blocked, or NULL. */
void timed_thread_add_reading(TimedThread *thread, Batch *batch, Reading reading, RawStack *waiting);
/* `ns` is more than a period if the thread was in one system call until `at_ns`. */
void timed_thread_add_sample(TimedThread *thread, Batch *batch, RawStack *stack, int64_t at_ns, int64_t ns,
                             int64_t period_ns);
/* Call before the batch is handed over. Returns the time on a core that it has added to it. */
int64_t timed_thread_finish_batch(TimedThread *thread, Batch *batch);
