/* PolledThread: one watched thread, whose times are read under /proc now and then. One thread at a time. */
#pragma once

#include "daemon/sampling/polled/family.h"
#include "daemon/sampling/timers/timed_thread.h"

typedef struct {
    TimedThread *timed;
    struct PolledProcess *process;
    Family *family;
    int64_t sampled_since_reading_ns;
    RawStack *last_wait; /* the latest that was seen; may be NULL */
    bool has_run;        /* since its stack was last looked at */
    bool has_slept;      /* between its last two readings */
    GList turn;          /* in the queue of those that have run, if its data is set */
} PolledThread;

/* Its account begins at `at_ns` with clocks that stand at 0. */
PolledThread *polled_thread_new(uint32_t pid, uint32_t tid, int64_t at_ns);
void polled_thread_free(PolledThread *thread);
/* For one that was running before: its account begins with its clocks as they are. If `born_ns` is not 0, its time
 * from then on is added too, as not sampled. */
int64_t polled_thread_catch_up(PolledThread *thread, Batch *batch, const AddressSpace *space, int64_t born_ns);

/* Looks at its stack too if it is blocked and `space` is not NULL. False if it is gone. */
bool polled_thread_read(PolledThread *thread, Batch *batch, const AddressSpace *space, int64_t at_ns);
void polled_thread_add_sample(PolledThread *thread, Batch *batch, RawStack *stack, int64_t at_ns, int64_t period_ns);
LastStretch polled_thread_last_stretch(const PolledThread *thread); /* these two once it is gone */
void polled_thread_add_last_stretch(PolledThread *thread, Batch *batch, int64_t running_ns);
/* This and polled_thread_catch_up() return the time on a core that they have added to the batch. */
int64_t polled_thread_finish_batch(PolledThread *thread, Batch *batch, int64_t period_ns, bool sees_kernel);
void polled_thread_forget_stacks(PolledThread *thread);
