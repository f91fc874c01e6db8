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
                                       .sighting = SEEN_BLOCKED,
                                       .stack = stack,
                                       .amount = {MAX(switches, 0), MAX(switches, 0), ns}});
}

/* A reading that finds the thread blocked is a sample of its waits, and stands for half the time to each neighbour. */
void timed_thread_add_reading(TimedThread *thread, Batch *batch, Reading reading, RawStack *waiting) {
    if (!thread->has_account)
        thread->account = account_from_start(reading);
    thread->has_account = true;
    Reading last = thread->account.last;
    if (!account_advance(&thread->account, reading))
        return;
    int64_t half_ns = (reading.at_ns - last.at_ns) / 2;
    add_wait(thread, batch, thread->waiting, 0, last.is_blocked ? half_ns : 0);
    add_wait(thread, batch, waiting, reading.sleeps - last.sleeps, reading.is_blocked ? half_ns : 0);
    add_wait(thread, batch, thread->last_sample, reading.preemptions - last.preemptions, 0);
    replace_stack(&thread->waiting, waiting);
    if (reading.running_ns != last.running_ns)
        thread->active_at_ns = reading.at_ns;
    thread->is_in_batch = true;
}

void timed_thread_add_sample(TimedThread *thread, Batch *batch, RawStack *stack, int64_t ns) {
    batch_add(batch,
              &(BatchEntry){.thread = thread->label, .sighting = SEEN_RUNNING, .stack = stack, .amount = {1, ns, ns}});
    replace_stack(&thread->last_sample, stack);
    thread->sampled_ns += ns;
    thread->is_in_batch = true;
}

void timed_thread_finish_batch(TimedThread *thread, Batch *batch) {
    if (!thread->is_in_batch)
        return;
    StateTimes times = account_take(&thread->account);
    BatchThread *in_batch = batch_thread(batch, &thread->label);
    state_times_add(&in_batch->times, times);
    in_batch->has_ended = thread->gone_at_ns;
    thread->running_ns += times.running_ns;
    thread->is_in_batch = false;
}
