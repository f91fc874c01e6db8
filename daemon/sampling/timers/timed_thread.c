#include "daemon/sampling/timers/timed_thread.h"

TimedThread *timed_thread_new(uint32_t pid, uint32_t tid) {
    return g_memdup2(&(TimedThread){.label = {.pid = pid, .tid = tid}}, sizeof(TimedThread));
}

void timed_thread_free(TimedThread *thread) {
    raw_stack_unref(thread->waiting);
    raw_stack_unref(thread->last_sample);
    g_free(thread);
}

void timed_thread_name(TimedThread *thread, const char *name) {
    if (!*name || g_str_equal(name, thread->label.name))
        return;
    g_strlcpy(thread->label.name, name, sizeof thread->label.name);
    thread->label.renamings++;
}

static void replace_stack(RawStack **stack, RawStack *other) {
    RawStack *old = *stack;
    *stack = raw_stack_ref(other);
    raw_stack_unref(old);
}

static void add_wait(const TimedThread *thread, Batch *batch, RawStack *stack, int64_t switches, int64_t ns) {
    if (switches > 0 || ns > 0)
        batch_add(batch, &(BatchEntry){.thread = thread->label,
                                       .seen = SEEN_BLOCKED,
                                       .stack = stack,
                                       .amount = {MAX(switches, 0), MAX(switches, 0), ns}});
}

static void add_moment(const TimedThread *thread, Batch *batch, int64_t start_ns, int64_t end_ns, BatchMoment moment) {
    moment.pid = thread->label.pid;
    moment.tid = thread->label.tid;
    moment.start_ns = (uint64_t)start_ns;
    moment.end_ns = (uint64_t)end_ns;
    if (moment.ns > 0)
        batch_add_moment(batch, moment);
}

/* The times of a sleep are known if it was the only one between two readings, and one of them saw it. Other waits are
 * put at the later reading. */
static void add_waiting_moments(const TimedThread *thread, Batch *batch, Reading last, StateTimes before,
                                RawStack *waiting) {
    Reading now = thread->account.last;
    int64_t blocked_ns = thread->account.unreported.blocked_ns - before.blocked_ns, sleeps = now.sleeps - last.sleeps;
    BatchMoment sleep = {.ns = blocked_ns, .state = WIRE_SLEEPING, .count = (uint32_t)MAX(sleeps, 0), .stack = waiting};
    int64_t start_ns = now.at_ns, end_ns = now.at_ns;
    if (last.is_blocked && !sleeps) {
        start_ns = last.at_ns;
        end_ns = last.at_ns + blocked_ns;
        sleep.stack = thread->waiting;
    } else if (now.is_blocked && !last.is_blocked && sleeps == 1) {
        start_ns -= blocked_ns;
    }
    add_moment(thread, batch, start_ns, end_ns, sleep);
    add_moment(thread, batch, now.at_ns, now.at_ns,
               (BatchMoment){.ns = thread->account.unreported.preempted_ns - before.preempted_ns,
                             .state = WIRE_PREEMPTED,
                             .count = (uint32_t)MAX(now.preemptions - last.preemptions, 0)});
}

/* A reading that finds the thread blocked is a sample of its waits, and stands for half the time to each neighbour. */
void timed_thread_add_reading(TimedThread *thread, Batch *batch, Reading reading, RawStack *waiting) {
    if (!thread->has_account)
        thread->account = account_from_start(reading);
    thread->has_account = true;
    Reading last = thread->account.last;
    StateTimes before = thread->account.unreported;
    if (!account_advance(&thread->account, reading))
        return;
    add_waiting_moments(thread, batch, last, before, waiting);
    int64_t half_ns = (reading.at_ns - last.at_ns) / 2;
    add_wait(thread, batch, thread->waiting, 0, last.is_blocked ? half_ns : 0);
    add_wait(thread, batch, waiting, reading.sleeps - last.sleeps, reading.is_blocked ? half_ns : 0);
    add_wait(thread, batch, thread->last_sample, reading.preemptions - last.preemptions, 0);
    replace_stack(&thread->waiting, waiting);
    if (reading.running_ns != last.running_ns)
        thread->active_at_ns = reading.at_ns;
    thread->is_in_batch = true;
}

void timed_thread_add_sample(TimedThread *thread, Batch *batch, RawStack *stack, int64_t at_ns, int64_t ns,
                             int64_t period_ns) {
    add_moment(thread, batch, at_ns - MAX(ns - period_ns, 0), at_ns,
               (BatchMoment){.ns = ns, .count = (uint32_t)(ns / period_ns), .stack = stack});
    batch_add(batch,
              &(BatchEntry){.thread = thread->label, .seen = SEEN_RUNNING, .stack = stack, .amount = {1, ns, ns}});
    replace_stack(&thread->last_sample, stack);
    thread->sampled_ns += ns;
    thread->is_in_batch = true;
}

int64_t timed_thread_finish_batch(TimedThread *thread, Batch *batch) {
    if (!thread->is_in_batch)
        return 0;
    StateTimes times = account_take(&thread->account);
    BatchThread *in_batch = batch_thread(batch, &thread->label);
    state_times_add(&in_batch->times, times);
    in_batch->has_ended = thread->gone_at_ns;
    thread->running_ns += times.running_ns;
    thread->is_in_batch = false;
    return times.running_ns;
}
