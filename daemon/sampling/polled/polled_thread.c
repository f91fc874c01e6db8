#include "daemon/sampling/polled/polled_thread.h"

#include "daemon/sampling/blocked.h"
#include "daemon/sampling/timers/proc_files.h"

PolledThread *polled_thread_new(uint32_t pid, uint32_t tid, int64_t at_ns) {
    PolledThread *thread = g_new(PolledThread, 1);
    *thread = (PolledThread){.timed = timed_thread_new(pid, tid), .has_run = true, .has_slept = true};
    thread->timed->has_account = true;
    thread->timed->account.last.at_ns = at_ns;
    return thread;
}

void polled_thread_free(PolledThread *thread) {
    timed_thread_free(thread->timed);
    raw_stack_unref(thread->last_wait);
    g_free(thread);
}

static RawStack *look_at_stack(PolledThread *thread, const AddressSpace *space, const Reading *reading) {
    RawStack *stack = reading->is_blocked ? blocked_stack(space, thread->timed->label.tid) : NULL;
    thread->has_run = !reading->is_blocked;
    if (stack) {
        raw_stack_unref(thread->last_wait);
        thread->last_wait = raw_stack_ref(stack);
    }
    return stack;
}

static bool read_status(PolledThread *thread, Reading *reading) {
    ThreadStatus status;
    if (!proc_read_status(thread->timed->label.pid, thread->timed->label.tid, reading, &status))
        return false;
    timed_thread_name(thread->timed, status.name);
    return !status.is_zombie;
}

int64_t polled_thread_catch_up(PolledThread *thread, Batch *batch, const AddressSpace *space, int64_t born_ns) {
    TimedThread *timed = thread->timed;
    Reading reading = {0};
    if (!proc_read_times(timed->label.pid, timed->label.tid, &reading) || !read_status(thread, &reading))
        return 0;
    timed->account.last = reading;
    timed->waiting = look_at_stack(thread, space, &reading);
    if (!born_ns)
        return 0;
    StateTimes times = {.running_ns = reading.running_ns, .preempted_ns = reading.queued_ns};
    batch_add(batch, &(BatchEntry){.thread = timed->label, .seen = SEEN_NOWHERE, .times = times});
    timed->account.unreported.blocked_ns = reading.at_ns - born_ns - state_times_sum(times);
    timed->is_in_batch = true;
    return times.running_ns;
}

bool polled_thread_read(PolledThread *thread, Batch *batch, const AddressSpace *space, int64_t at_ns) {
    TimedThread *timed = thread->timed;
    Reading last = timed->account.last, reading = last;
    if (!proc_read_times(timed->label.pid, timed->label.tid, &reading))
        return false;
    bool has_changed = !last.is_blocked || reading.running_ns != last.running_ns;
    if (has_changed && !read_status(thread, &reading))
        return false;
    if (at_ns <= last.at_ns)
        return true;
    reading.at_ns = at_ns;
    thread->has_run |= has_changed;
    g_autoptr(RawStack) waiting = space && thread->has_run ? look_at_stack(thread, space, &reading)
                                  : reading.is_blocked     ? raw_stack_ref(thread->last_wait)
                                                           : NULL;
    thread->has_run |= has_changed && space; /* it has its turns until one finds that it has stayed put */
    timed_thread_add_reading(timed, batch, reading, waiting);
    thread->family->explained_ns += reading.running_ns - last.running_ns;
    thread->has_slept = reading.is_blocked || reading.sleeps != last.sleeps;
    thread->sampled_since_reading_ns = 0;
    return true;
}

void polled_thread_add_sample(PolledThread *thread, Batch *batch, RawStack *stack, int64_t at_ns, int64_t period_ns) {
    TimedThread *timed = thread->timed;
    timed_thread_add_sample(timed, batch, stack, at_ns, period_ns, period_ns);
    thread->sampled_since_reading_ns += at_ns > timed->account.last.at_ns ? period_ns : 0;
    thread->has_run = true;
}

LastStretch polled_thread_last_stretch(const PolledThread *thread) {
    return (LastStretch){.lived_ns = MAX(thread->timed->gone_at_ns - thread->timed->account.last.at_ns, 0),
                         .sampled_ns = thread->sampled_since_reading_ns};
}

/* The rest of it is taken for the same kind of wait as the thread had before. */
void polled_thread_add_last_stretch(PolledThread *thread, Batch *batch, int64_t running_ns) {
    Reading reading = thread->timed->account.last;
    reading.at_ns = thread->timed->gone_at_ns;
    reading.running_ns += running_ns;
    reading.sleeps += thread->has_slept;
    timed_thread_add_reading(thread->timed, batch, reading, thread->timed->waiting);
}

/* A clock's samples come a period apart, so those that should have come and did not were withheld. */
static void add_withheld(TimedThread *timed, Batch *batch, int64_t period_ns) {
    int64_t ns = (timed->running_ns - timed->sampled_ns - period_ns / 2) / period_ns * period_ns;
    if (ns <= 0)
        return;
    timed->sampled_ns += ns;
    batch_add(batch, &(BatchEntry){.thread = timed->label,
                                   .seen = SEEN_RUNNING,
                                   .stack = timed->last_sample,
                                   .is_withheld = true,
                                   .amount.ns = ns});
}

int64_t polled_thread_finish_batch(PolledThread *thread, Batch *batch, int64_t period_ns, bool sees_kernel) {
    TimedThread *timed = thread->timed;
    if (thread->last_wait) /* which counts only if no reading has found it blocked */
        batch_add(batch, &(BatchEntry){
                             .thread = timed->label, .seen = SEEN_BLOCKED, .stack = thread->last_wait, .amount.ns = 1});
    timed->is_in_batch = true;
    int64_t running_ns = timed_thread_finish_batch(timed, batch);
    if (!sees_kernel)
        add_withheld(timed, batch, period_ns);
    return running_ns;
}

void polled_thread_forget_stacks(PolledThread *thread) {
    g_clear_pointer(&thread->last_wait, raw_stack_unref);
    g_clear_pointer(&thread->timed->waiting, raw_stack_unref);
    g_clear_pointer(&thread->timed->last_sample, raw_stack_unref);
    thread->has_run = true;
}
