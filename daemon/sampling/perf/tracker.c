#include "daemon/sampling/perf/tracker.h"

#include "daemon/sampling/blocked.h"
#include "daemon/sampling/perf/sample_stack.h"
#include "daemon/sampling/process_command.h"

#include <errno.h>
#include <signal.h>

enum { INSPECTED_WAIT_NS = 1000000, INSPECTIONS_AT_ONCE = 64, BETWEEN_REPAIRS_NS = 250000000 };

typedef struct {
    AddressSpace *space;
    ProcessCommand command;
    unsigned threads;
} TrackedProcess;

typedef enum { THREAD_UNSEEN, THREAD_RUNNING, THREAD_WAITING } ThreadState;

/* One of the two clocks that sample a running thread. */
typedef struct {
    int64_t unsampled_ns; /* on a core since its last sample */
    RawStack *last_stack; /* may be NULL */
} ThreadClock;

typedef struct {
    ThreadLabel label;
    bool has_origin, is_preempted, was_inspected, is_wait_counted, is_gone, was_adopted;
    unsigned origin;
    ThreadState state;
    uint64_t since_ns; /* up to which its state is in the batch */
    int64_t running_ns;
    ThreadClock clocks[SEEN_QUICKLY + 1];
    RawStack *waiting; /* may be NULL */
} Thread;

struct Tracker {
    bool time_is_counted; /* the first counter is a clock, so a sample's period is its time */
    bool sees_kernel;
    int64_t periods_ns[SEEN_QUICKLY + 1];
    uint64_t quick_from_ns, quick_until_ns;
    Images *images;
    GHashTable *processes, *threads;
    Batch *batch;
    GArray *places;
    uint64_t waiting_stacks, next_repair_ns;
    int64_t short_threads_ns;
    bool has_lost_records; /* since the last repair */
};

static void free_process(void *process) {
    address_space_free(((TrackedProcess *)process)->space);
    process_command_clear(&((TrackedProcess *)process)->command);
    g_free(process);
}

static void free_thread(void *thread) {
    raw_stack_unref(((Thread *)thread)->clocks[SEEN_RUNNING].last_stack);
    raw_stack_unref(((Thread *)thread)->clocks[SEEN_QUICKLY].last_stack);
    raw_stack_unref(((Thread *)thread)->waiting);
    g_free(thread);
}

Tracker *tracker_new(const WireSampling *sampling, bool sees_kernel) {
    const WireCounter *time = &sampling->counters[0];
    Tracker *tracker = g_new(Tracker, 1);
    *tracker =
        (Tracker){.time_is_counted = time->type == PERF_TYPE_SOFTWARE && time->config <= PERF_COUNT_SW_TASK_CLOCK,
                  .sees_kernel = sees_kernel,
                  .periods_ns = {INT64_C(1000000000) / sampling->rate_hz, QUICK_PERIOD_NS},
                  .images = images_new(),
                  .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
                  .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                  .batch = batch_new(),
                  .places = g_array_new(FALSE, FALSE, sizeof(Place))};
    return tracker;
}

void tracker_free(Tracker *tracker) {
    g_hash_table_unref(tracker->threads);
    g_hash_table_unref(tracker->processes);
    batch_free(tracker->batch);
    g_array_unref(tracker->places);
    images_free(tracker->images);
    g_free(tracker);
}

static TrackedProcess *process_of(Tracker *tracker, uint32_t pid) {
    TrackedProcess *process = g_hash_table_lookup(tracker->processes, GUINT_TO_POINTER(pid));
    if (!process) {
        process = g_new(TrackedProcess, 1);
        *process = (TrackedProcess){.space = address_space_new(NULL), .command.pid = pid};
        g_hash_table_insert(tracker->processes, GUINT_TO_POINTER(pid), process);
    }
    return process;
}

static Thread *find_thread(const Tracker *tracker, uint32_t tid) {
    return g_hash_table_lookup(tracker->threads, GUINT_TO_POINTER(tid));
}

static Thread *add_thread(Tracker *tracker, uint32_t pid, uint32_t tid) {
    Thread *thread = g_new(Thread, 1);
    *thread = (Thread){.label = {.pid = pid, .tid = tid}};
    g_hash_table_insert(tracker->threads, GUINT_TO_POINTER(tid), thread);
    process_of(tracker, pid)->threads++;
    return thread;
}

static void name_thread(Thread *thread, const char *name) {
    if (!thread || !name)
        return;
    g_strlcpy(thread->label.name, name, sizeof thread->label.name);
    thread->label.renamings++;
}

static void replace_stack(RawStack **stack, RawStack *other) {
    raw_stack_unref(*stack);
    *stack = other;
}

static bool is_young(const Tracker *tracker, const Thread *thread) {
    return !thread->was_adopted && thread->running_ns < SHORT_THREAD_PERIODS * tracker->periods_ns[SEEN_RUNNING];
}

static void add_running(Tracker *tracker, Thread *thread, uint64_t from_ns, uint64_t until_ns) {
    uint64_t quick_from_ns = MAX(from_ns, tracker->quick_from_ns),
             quick_until_ns = MIN(until_ns, tracker->quick_until_ns);
    if (quick_from_ns < quick_until_ns && is_young(tracker, thread))
        thread->clocks[SEEN_QUICKLY].unsampled_ns += (int64_t)(quick_until_ns - quick_from_ns);
    thread->clocks[SEEN_RUNNING].unsampled_ns += (int64_t)(until_ns - from_ns);
    thread->running_ns += (int64_t)(until_ns - from_ns);
}

/* For a moment that ends where the thread's account does. */
static void add_moment(Tracker *tracker, const Thread *thread, int64_t length_ns, BatchMoment moment) {
    moment.pid = thread->label.pid;
    moment.tid = thread->label.tid;
    moment.start_ns = thread->since_ns - (uint64_t)length_ns;
    moment.end_ns = thread->since_ns;
    batch_add_moment(tracker->batch, moment);
}

/* A preemption has no entry of its own but for its switch, since it falls wherever the thread runs. */
static void add_wait(Tracker *tracker, Thread *thread, int64_t ns) {
    Amount amount = {!thread->is_wait_counted, !thread->is_wait_counted, thread->is_preempted ? 0 : ns};
    RawStack *stack =
        thread->waiting || !thread->is_preempted ? thread->waiting : thread->clocks[SEEN_RUNNING].last_stack;
    if (amount.samples || amount.ns)
        batch_add(tracker->batch,
                  &(BatchEntry){.thread = thread->label, .seen = SEEN_BLOCKED, .stack = stack, .amount = amount});
    add_moment(tracker, thread, ns,
               (BatchMoment){.ns = ns,
                             .state = thread->is_preempted ? WIRE_PREEMPTED : WIRE_SLEEPING,
                             .count = !thread->is_wait_counted,
                             .stack = thread->waiting});
    thread->is_wait_counted = true;
}

static void account_until(Tracker *tracker, Thread *thread, uint64_t now_ns) {
    uint64_t from_ns = thread->since_ns;
    thread->since_ns = MAX(from_ns, now_ns);
    int64_t ns = (int64_t)(thread->since_ns - from_ns);
    StateTimes *times = &batch_thread(tracker->batch, &thread->label)->times;
    if (thread->state == THREAD_RUNNING) {
        times->running_ns += ns;
        process_of(tracker, thread->label.pid)->command.unreported_ns += ns;
        add_running(tracker, thread, from_ns, thread->since_ns);
    } else if (thread->state == THREAD_WAITING) {
        *(thread->is_preempted ? &times->preempted_ns : &times->blocked_ns) += ns;
        add_wait(tracker, thread, ns);
    }
}

/* If records were lost, the thread may not be in the state that it was thought to be in. That time is left out. */
static void change_state(Tracker *tracker, Thread *thread, ThreadState from, ThreadState to, uint64_t now_ns) {
    if (thread->state == from)
        account_until(tracker, thread, now_ns);
    if (thread->state == THREAD_WAITING)
        replace_stack(&thread->waiting, NULL);
    thread->state = to;
    thread->since_ns = MAX(thread->since_ns, now_ns);
}

static void note_switch(Tracker *tracker, Thread *thread, const Record *record) {
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        change_state(tracker, thread, THREAD_WAITING, THREAD_RUNNING, record->time_ns);
        return;
    }
    change_state(tracker, thread, THREAD_RUNNING, THREAD_WAITING, record->time_ns);
    thread->is_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    thread->was_inspected = thread->is_wait_counted = false;
}

/* A clock's samples come a period apart, so those that should have come and did not were withheld. */
static void add_withheld(Tracker *tracker, Thread *thread, SampleKind seen, RawStack *next_stack) {
    ThreadClock *clock = &thread->clocks[seen];
    int64_t period_ns = tracker->periods_ns[seen];
    int64_t ns = (clock->unsampled_ns - period_ns / 2) / period_ns * period_ns;
    if (tracker->sees_kernel || ns <= 0)
        return;
    clock->unsampled_ns -= ns;
    batch_add(tracker->batch, &(BatchEntry){.thread = thread->label,
                                            .seen = seen,
                                            .stack = clock->last_stack,
                                            .is_withheld = true,
                                            .next_stack = next_stack,
                                            .amount.ns = ns});
    if (seen == SEEN_RUNNING)
        add_moment(tracker, thread, ns,
                   (BatchMoment){.ns = ns,
                                 .count = (uint32_t)(ns / period_ns),
                                 .is_withheld = true,
                                 .stack = clock->last_stack,
                                 .next_stack = next_stack});
}

static void add_all_withheld(Tracker *tracker, Thread *thread) {
    add_withheld(tracker, thread, SEEN_RUNNING, NULL);
    add_withheld(tracker, thread, SEEN_QUICKLY, NULL);
}

static void note_sample(Tracker *tracker, Thread *thread, const Record *record) {
    if (record->counter == COUNTER_QUICK && !is_young(tracker, thread))
        return;
    g_autoptr(RawStack) stack = sample_stack(record, process_of(tracker, record->pid)->space, tracker->places);
    if (record->counter == COUNTER_WAITING) { /* the switch itself comes next */
        tracker->waiting_stacks++;
        replace_stack(&thread->waiting, g_steal_pointer(&stack));
        return;
    }
    BatchEntry entry = {.thread = thread->label,
                        .seen = record->counter == 0               ? SEEN_RUNNING
                                : record->counter == COUNTER_QUICK ? SEEN_QUICKLY
                                                                   : SEEN_EVENT,
                        .counter = record->counter == COUNTER_QUICK ? 0 : record->counter,
                        .stack = stack,
                        .amount = {.samples = 1, .events = (int64_t)record->sample.period}};
    if (entry.seen != SEEN_EVENT) {
        ThreadClock *clock = &thread->clocks[entry.seen];
        add_withheld(tracker, thread, entry.seen, stack);
        /* Cycles come at no fixed rate, so such a sample stands for the time on a core since the last one. */
        bool is_clock = tracker->time_is_counted || entry.seen == SEEN_QUICKLY;
        entry.amount.ns = is_clock ? entry.amount.events : clock->unsampled_ns;
        clock->unsampled_ns = 0;
        replace_stack(&clock->last_stack, raw_stack_ref(stack));
    }
    if (entry.seen == SEEN_RUNNING)
        add_moment(tracker, thread, 0, (BatchMoment){.ns = entry.amount.ns, .count = 1, .stack = stack});
    batch_thread(tracker->batch, &thread->label);
    batch_add(tracker->batch, &entry);
}

static void forget_thread(Tracker *tracker, Thread *thread) {
    add_all_withheld(tracker, thread);
    batch_thread(tracker->batch, &thread->label)->has_ended = true;
    tracker->short_threads_ns += is_young(tracker, thread) ? thread->running_ns : 0;
    TrackedProcess *process = process_of(tracker, thread->label.pid);
    if (--process->threads == 0) {
        process_command_report(&process->command, tracker->batch, true);
        g_hash_table_remove(tracker->processes, GUINT_TO_POINTER(thread->label.pid));
    }
    g_hash_table_remove(tracker->threads, GUINT_TO_POINTER(thread->label.tid));
}

static void replace_space(Tracker *tracker, uint32_t pid, const TrackedProcess *parent) {
    TrackedProcess *process = process_of(tracker, pid);
    address_space_free(process->space);
    process->space = address_space_new(parent ? parent->space : NULL);
}

static void note_exec(Tracker *tracker, Thread *thread, const Record *record) {
    process_command_exec(&process_of(tracker, thread->label.pid)->command, tracker->batch, record->renaming.name, NULL,
                         record->time_ns);
    replace_space(tracker, thread->label.pid, NULL);
    replace_stack(&thread->clocks[SEEN_RUNNING].last_stack, NULL);
    replace_stack(&thread->clocks[SEEN_QUICKLY].last_stack, NULL);
}

static void note_fork(Tracker *tracker, const Record *record) {
    if (find_thread(tracker, record->tid))
        return;
    const Thread *parent = find_thread(tracker, record->parent_tid);
    name_thread(add_thread(tracker, record->pid, record->tid), parent ? parent->label.name : "");
    if (record->pid == record->parent_pid)
        return;
    const TrackedProcess *forker = g_hash_table_lookup(tracker->processes, GUINT_TO_POINTER(record->parent_pid));
    replace_space(tracker, record->pid, forker);
    if (forker)
        process_command_inherit(&process_of(tracker, record->pid)->command, &forker->command);
}

/* NULL if the record is the second report of something, through another of the thread's events. */
static Thread *reporting_thread(Tracker *tracker, const Record *record) {
    Thread *thread = find_thread(tracker, record->tid);
    if (!thread &&
        (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_SWITCH || (int32_t)record->tid <= 0))
        return NULL; /* a thread's last moments, after its exit */
    if (!thread)
        thread = add_thread(tracker, record->pid, record->tid);
    if (!thread->has_origin)
        thread->origin = record->origin;
    thread->has_origin = true;
    return thread->origin == record->origin ? thread : NULL;
}

/* Counters run a little past the record of a switch out, and start a little before that of a switch in. */
static bool may_be_part_of_switch(const Record *record) {
    if (record->type != PERF_RECORD_SAMPLE)
        return record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE;
    return record->counter != COUNTER_WAITING &&
           (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

void tracker_handle(const Record *record, void *data) {
    Tracker *tracker = data;
    if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES) {
        tracker->batch->lost_samples += (int64_t)record->lost;
        tracker->has_lost_records = true;
        return;
    }
    if (record->type == PERF_RECORD_FORK) {
        note_fork(tracker, record);
        return;
    }
    Thread *thread = reporting_thread(tracker, record);
    if (!thread)
        return;
    if (record->type == PERF_RECORD_COMM)
        name_thread(find_thread(tracker, record->renaming.tid), record->renaming.name);
    if (record->type == PERF_RECORD_SWITCH) {
        note_switch(tracker, thread, record);
        return;
    }
    if (thread->state != THREAD_WAITING || !may_be_part_of_switch(record))
        change_state(tracker, thread, THREAD_RUNNING, THREAD_RUNNING, record->time_ns); /* since it causes records */
    if (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_MMAP2)
        process_command_retry(&process_of(tracker, record->pid)->command);
    if (record->type == PERF_RECORD_SAMPLE)
        note_sample(tracker, thread, record);
    else if (record->type == PERF_RECORD_MMAP2)
        address_space_map(process_of(tracker, record->pid)->space, tracker->images, record->pid, &record->mapping);
    else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
        note_exec(tracker, thread, record);
    else if (record->type == PERF_RECORD_EXIT)
        forget_thread(tracker, thread);
}

static void inspect(Tracker *tracker, Thread *thread) {
    thread->was_inspected = true;
    g_autoptr(RawStack) stack = blocked_stack(process_of(tracker, thread->label.pid)->space, thread->label.tid);
    if (stack && (stack->is_whole || !thread->waiting))
        replace_stack(&thread->waiting, g_steal_pointer(&stack));
}

void tracker_adopt(Tracker *tracker, const OpenedProcess *process, uint64_t now_ns) {
    const uint32_t pid = process->pid, *tids = (const uint32_t *)process->tids->data;
    address_space_read_maps(process_of(tracker, pid)->space, tracker->images, pid, tids[0]);
    process_command_adopt(&process_of(tracker, pid)->command);
    for (guint i = 0; i < process->tids->len; i++) {
        Thread *known = find_thread(tracker, tids[i]), *thread = known ? known : add_thread(tracker, pid, tids[i]);
        thread->origin = process->first_origin + i; /* it may have inherited only some of another thread's events */
        thread->has_origin = true;
        if (known)
            continue;
        g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/comm", pid, thread->label.tid);
        g_autofree char *name = NULL;
        if (g_file_get_contents(path, &name, NULL, NULL))
            name_thread(thread, g_strchomp(name));
        thread->since_ns = now_ns;
        thread->is_wait_counted = thread->was_adopted = true;
        if (blocked_now(thread->label.tid)) {
            thread->state = THREAD_WAITING;
            inspect(tracker, thread);
        }
    }
}

/* More of a stack can be read than the kernel copies. */
static bool lacks_stack(const Thread *thread) { return !thread->waiting || !thread->waiting->is_whole; }

void tracker_inspect_waits(Tracker *tracker, uint64_t now_ns) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, tracker->threads);
    Thread *thread;
    for (int left = INSPECTIONS_AT_ONCE; left && g_hash_table_iter_next(&all, NULL, (void **)&thread);)
        if (thread->state == THREAD_WAITING && lacks_stack(thread) && !thread->is_preempted && !thread->was_inspected &&
            now_ns > thread->since_ns + INSPECTED_WAIT_NS) {
            inspect(tracker, thread);
            left--;
        }
}

void tracker_repair_losses(Tracker *tracker, uint64_t now_ns) {
    if (!tracker->has_lost_records || now_ns < tracker->next_repair_ns)
        return;
    tracker->has_lost_records = false;
    tracker->next_repair_ns = now_ns + BETWEEN_REPAIRS_NS;
    GHashTableIter all;
    g_hash_table_iter_init(&all, tracker->processes);
    for (void *pid, *process; g_hash_table_iter_next(&all, &pid, &process);)
        address_space_read_maps(((TrackedProcess *)process)->space, tracker->images, GPOINTER_TO_UINT(pid),
                                GPOINTER_TO_UINT(pid));
}

void tracker_note_quick_clock(Tracker *tracker, bool is_on, uint64_t since_ns) {
    if (is_on)
        tracker->quick_from_ns = since_ns;
    tracker->quick_until_ns = is_on ? UINT64_MAX : since_ns;
}

/* A tid ends without a record if that was lost, or if its thread execs and so takes the process's number.
 * The record may also be yet to come, so the thread is kept for one more batch. */
static void account_for_living_threads(Tracker *tracker, uint64_t now_ns) {
    g_autoptr(GList) threads = g_hash_table_get_values(tracker->threads);
    for (const GList *link = threads; link; link = link->next) {
        Thread *thread = link->data;
        if (thread->is_gone) {
            forget_thread(tracker, thread);
        } else if (kill((pid_t)thread->label.tid, 0) != 0 && errno == ESRCH) {
            thread->is_gone = true;
        } else {
            account_until(tracker, thread, now_ns);
            add_all_withheld(tracker, thread);
        }
    }
}

/* A process has no name here if the records of its start were lost. */
static void report_commands(Tracker *tracker, bool is_last) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, tracker->processes);
    for (TrackedProcess *process; g_hash_table_iter_next(&all, NULL, (void **)&process);) {
        if (!*process->command.program)
            process_command_adopt(&process->command);
        if (is_last || !process_command_wait_for_exec(&process->command))
            process_command_report(&process->command, tracker->batch, false);
    }
}

Batch *tracker_take_batch(Tracker *tracker, uint64_t now_ns, bool is_last) {
    account_for_living_threads(tracker, now_ns);
    report_commands(tracker, is_last);
    images_expire(tracker->images, now_ns);
    Batch *batch = tracker->batch;
    batch->until_ns = now_ns;
    tracker->batch = batch_new();
    return batch;
}

int64_t tracker_short_threads_ns(const Tracker *tracker) { return tracker->short_threads_ns; }

uint64_t tracker_waiting_stacks(const Tracker *tracker) { return tracker->waiting_stacks; }
