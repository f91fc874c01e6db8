#include "daemon/sampling/timers/timed_process.h"

#include "daemon/sampling/process_command.h"
#include "daemon/sampling/timers/proc_files.h"
#include "daemon/sampling/timers/process_code.h"
#include "daemon/sampling/timers/timed_thread.h"
#include "schema/arch/ticks.h"
#include "schema/common/process_tree.h"

enum {
    /* A sleeping thread is read again after this share of the time for which it has slept, so idle ones cost little. */
    SLEEP_PER_INSPECTION = 32,
    LONGEST_BETWEEN_INSPECTIONS_NS = 250000000,
    /* What a thread wrote may arrive after it was found gone. It is remembered so long, or its time would count twice.
     */
    REMEMBERED_NS = 1000000000,
    /* A thread lacks samples if it has under a quarter of its due, by more than chance could explain. */
    UNSAMPLED_PERIODS = 16,
    DUE_PER_SAMPLE = 4,
    MOST_GAPS = 16,
    FIRST_MADE_UP_TID = 1 << 23, /* above all real ones */
};

#define MOST_BELIEVED (UINT64_C(1) << 56) /* of a number in the buffer, so that sums cannot overflow */

struct TimedProcess {
    TimedRun *run;
    uint32_t pid;
    bool awaits_exec, needs_listing;
    TimerBuffer *buffer; /* may be NULL */
    ProcessCode code;
    ProcessCommand command;
    int64_t command_seen_at_ns; /* Unix time */
    GHashTable *threads;        /* by tid */
    GHashTable *own_tids;       /* to tids, for a process in another PID namespace */
    guint living;
    int64_t alive_at_ns;
};

static int64_t now_ns(void) { return (int64_t)wire_clock_ns(CLOCK_MONOTONIC); }

TimedProcess *timed_process_new(TimedRun *run, uint32_t pid, bool awaits_exec) {
    TimedProcess *process = g_new(TimedProcess, 1);
    *process = (TimedProcess){.run = run,
                              .pid = pid,
                              .awaits_exec = awaits_exec,
                              .needs_listing = true,
                              .code = process_code_new(run->images, pid),
                              .command.pid = pid,
                              .threads = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)timed_thread_free),
                              .own_tids = g_hash_table_new(NULL, NULL)};
    return process;
}

void timed_process_free(TimedProcess *process) {
    timer_buffer_free(process->buffer);
    process_command_clear(&process->command);
    process_code_clear(&process->code);
    g_hash_table_unref(process->threads);
    g_hash_table_unref(process->own_tids);
    g_free(process);
}

static TimedThread *thread_of(TimedProcess *process, uint32_t tid) {
    TimedThread *thread = g_hash_table_lookup(process->threads, GUINT_TO_POINTER(tid));
    if (!thread) {
        g_hash_table_insert(process->threads, GUINT_TO_POINTER(tid), thread = timed_thread_new(process->pid, tid));
        process->living++;
    }
    return thread;
}

static void add_reading(TimedProcess *process, TimedThread *thread, Reading reading, RawStack *waiting) {
    timed_thread_add_reading(thread, process->run->batch, reading, waiting);
    process->alive_at_ns = MAX(process->alive_at_ns, reading.at_ns);
}

/* A thread that was asleep and left no word was ended along with its process. */
static void note_gone(TimedProcess *process, TimedThread *thread) {
    Reading reading = thread->account.last;
    reading.at_ns = process->alive_at_ns;
    if (reading.is_blocked)
        add_reading(process, thread, reading, thread->waiting);
    thread->gone_at_ns = now_ns();
    thread->is_in_batch = thread->has_account || thread->sampled_ns;
    process->living--;
}

/* Nothing says when it ended, so it gets only the time that the kernel counted. */
static void note_zombie(TimedProcess *process, TimedThread *thread, Reading reading) {
    Reading last = thread->account.last;
    if (thread->has_account) {
        reading.at_ns = last.at_ns + reading.running_ns - last.running_ns;
        reading.queued_ns = last.queued_ns;
    }
    if (!process->run->is_adopting)
        add_reading(process, thread, reading, NULL);
    note_gone(process, thread);
}

static void add_times_to_batch(TimedProcess *process) {
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, process->threads);
    for (TimedThread *thread; g_hash_table_iter_next(&threads, NULL, (void **)&thread);)
        process->command.unreported_ns += timed_thread_finish_batch(thread, process->run->batch);
}

/* Nothing announces an exec, so other arguments are taken for one. A buffer has only their start, and may arrive after
 * /proc has shown later ones. A process's first may be those of its parent. */
static void note_command(TimedProcess *process, const char *program, const char *line, int64_t seen_at_ns) {
    const char *known = process->command.line;
    if (!line || seen_at_ns < process->command_seen_at_ns)
        return;
    process->command_seen_at_ns = seen_at_ns;
    if (known && strncmp(known, line, WIRE_COMMAND_SIZE / 2) == 0)
        return;
    bool is_first = !known;
    if (is_first)
        *process->command.program = '\0'; /* so that nothing is reported without its arguments */
    add_times_to_batch(process);
    process_command_exec(&process->command, process->run->batch, program, line, (uint64_t)now_ns());
    process->command.is_inherited = is_first && !process->run->is_adopting;
}

/* A program that cannot load the shim shows its start only by the process's new name. */
static void look_for_exec(TimedProcess *process, const TimedThread *thread, const char *name) {
    if (thread->label.tid != process->pid || g_str_equal(name, thread->label.name))
        return;
    g_autofree char *line = process_command_read(process->pid);
    note_command(process, name, line, (int64_t)wire_clock_ns(CLOCK_REALTIME));
    if (!*process->command.program)
        g_strlcpy(process->command.program, name, sizeof process->command.program);
}

static void inspect_active_thread(TimedProcess *process, TimedThread *thread, Reading reading) {
    uint32_t tid = thread->label.tid;
    ThreadStatus status;
    if (!proc_read_status(process->pid, tid, &reading, &status)) {
        note_gone(process, thread);
        return;
    }
    look_for_exec(process, thread, status.name);
    timed_thread_name(thread, status.name);
    if (status.own_tid && status.own_tid != tid)
        g_hash_table_insert(process->own_tids, GUINT_TO_POINTER(status.own_tid), GUINT_TO_POINTER(tid));
    process->needs_listing |= status.thread_count > process->living;
    if (status.is_zombie) {
        note_zombie(process, thread, reading);
        return;
    }
    if (process->run->is_adopting && !thread->has_account) {
        thread->account = (Account){.last = reading};
        thread->account.last.at_ns--; /* so that the reading is news */
        thread->active_at_ns = reading.at_ns;
        thread->has_account = true;
    }
    g_autoptr(RawStack) waiting = reading.is_blocked ? process_code_unwind_blocked(&process->code, tid) : NULL;
    add_reading(process, thread, reading, waiting);
    g_autoptr(GArray) children = proc_list_children(process->pid, tid);
    g_array_append_vals(process->run->children, children->data, children->len);
}

static void inspect_thread(TimedProcess *process, TimedThread *thread) {
    Reading last = thread->account.last, reading = last;
    if (!proc_read_times(process->pid, thread->label.tid, &reading))
        note_gone(process, thread);
    else if (last.is_blocked && reading.running_ns == last.running_ns)
        add_reading(process, thread, reading, thread->waiting);
    else
        inspect_active_thread(process, thread, reading);
}

static void find_new_threads(TimedProcess *process) {
    g_autoptr(GArray) tids = process_threads(process->pid);
    for (guint i = 0; i < tids->len; i++) {
        uint32_t tid = g_array_index(tids, uint32_t, i);
        if (!g_hash_table_contains(process->threads, GUINT_TO_POINTER(tid)))
            inspect_thread(process, thread_of(process, tid));
    }
    process->needs_listing = false;
}

static bool is_due(const TimedThread *thread, int64_t at_ns) {
    const Reading *last = &thread->account.last;
    int64_t pause_ns = MIN((last->at_ns - thread->active_at_ns) / SLEEP_PER_INSPECTION, LONGEST_BETWEEN_INSPECTIONS_NS);
    return !last->is_blocked || at_ns >= last->at_ns + pause_ns;
}

void timed_process_inspect(TimedProcess *process, bool all) {
    process->awaits_exec = process->awaits_exec && proc_has_yet_to_exec(process->pid);
    if (process->awaits_exec)
        return;
    if (process->run->is_adopting && !process->buffer && (process->buffer = timer_buffer_find(process->pid)))
        timer_buffer_drain(process->buffer, NULL, NULL); /* all of that came before */
    int64_t at_ns = now_ns();
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, process->threads);
    for (TimedThread *thread; process->living && g_hash_table_iter_next(&threads, NULL, (void **)&thread);)
        if (!thread->gone_at_ns && (all || is_due(thread, at_ns)))
            inspect_thread(process, thread);
    if (process->needs_listing)
        find_new_threads(process);
}

/* A thread of another PID namespace that has ended has no number in ours. */
static uint32_t tid_of(TimedProcess *process, uint32_t own_tid) {
    void *key = GUINT_TO_POINTER(own_tid);
    if (process->buffer->own_pid == process->pid || own_tid == process->buffer->own_pid)
        return own_tid == process->buffer->own_pid ? process->pid : own_tid;
    if (!g_hash_table_contains(process->own_tids, key))
        find_new_threads(process);
    if (!g_hash_table_contains(process->own_tids, key))
        g_hash_table_insert(process->own_tids, key,
                            GUINT_TO_POINTER(FIRST_MADE_UP_TID + ++process->run->last_made_up_tid % FIRST_MADE_UP_TID));
    return GPOINTER_TO_UINT(g_hash_table_lookup(process->own_tids, key));
}

static void take_reading(const WireReading *given, void *data) {
    TimedProcess *process = data;
    uint64_t at_ns = (uint64_t)now_ns();
    if (given->at_ns > at_ns || given->running_ns > at_ns || given->queued_ns > at_ns ||
        (given->sleeps | given->preemptions) > MOST_BELIEVED)
        return;
    TimedThread *thread = thread_of(process, tid_of(process, given->tid));
    Reading reading = {(int64_t)given->at_ns,  (int64_t)given->running_ns,  (int64_t)given->queued_ns,
                       (int64_t)given->sleeps, (int64_t)given->preemptions, false};
    if (reading.at_ns > thread->account.last.at_ns || !thread->label.renamings)
        timed_thread_name(thread, given->name);
    if (!*process->command.program && thread->label.tid == process->pid)
        g_strlcpy(process->command.program, given->name, sizeof process->command.program);
    if (given->is_first && thread->has_account && reading.at_ns > thread->account.last.at_ns) {
        thread->account = (Account){.last = reading, .unreported = thread->account.unreported};
        process->living += thread->gone_at_ns != 0;
        thread->gone_at_ns = 0;
    }
    add_reading(process, thread, reading, NULL);
}

static void take_maps(const char *text, void *process) {
    process_code_give_maps(&((TimedProcess *)process)->code, text);
}

static void end_maps(void *process) { process_code_end_maps(&((TimedProcess *)process)->code); }

static void take_sample(const WireRecord *sample, void *data) {
    enum { LONGEST_SAMPLE_BITS = 42 };
    TimedProcess *process = data;
    if (sample->ns >> LONGEST_SAMPLE_BITS || sample->at_ns > (uint64_t)now_ns())
        return;
    TimedThread *thread = thread_of(process, tid_of(process, sample->tid));
    g_autoptr(RawStack) stack = process_code_unwind(&process->code, thread->label.tid, sample);
    timed_thread_add_sample(thread, process->run->batch, stack, (int64_t)sample->at_ns, (int64_t)sample->ns,
                            process->run->period_ns);
}

void timed_process_drain(TimedProcess *process) {
    static const TimerBufferReader reader = {take_reading, take_maps, end_maps, take_sample};
    if (process->buffer)
        process->run->batch->lost_samples += (int64_t)timer_buffer_drain(process->buffer, &reader, process);
}

/* After exec a process has a new one. The old one's samples are of code that /proc no longer shows. */
void timed_process_give_buffer(TimedProcess *process, TimerBuffer *buffer) {
    process->code.is_given = true;
    timed_process_drain(process);
    process_code_end_maps(&process->code);
    timer_buffer_free(process->buffer);
    process->buffer = buffer;
    process->awaits_exec = false;
    note_command(process, "", buffer->command, buffer->started_at_ns);
    timed_process_drain(process);
}

static void note_if_unsampled(const TimedProcess *process, const TimedThread *thread) {
    TimedRun *run = process->run;
    if (thread->running_ns - thread->sampled_ns < UNSAMPLED_PERIODS * run->period_ns ||
        thread->running_ns < DUE_PER_SAMPLE * thread->sampled_ns || run->gaps->len >= MOST_GAPS)
        return;
    /* Without a buffer, all its threads lack samples for one reason. */
    const TimedThread *first =
        process->buffer ? NULL : g_hash_table_lookup(process->threads, GUINT_TO_POINTER(process->pid));
    g_autofree char *name = g_utf8_make_valid((first ? first : thread)->label.name, -1);
    g_autofree char *gap = g_strdup_printf(
        "perf events are forbidden here, and '%s' did not sample itself: it %s", name,
        process->buffer ? "runs a program or thread that the shim cannot enter, or forbids its signal"
                        : "was not started by 'profctl record', or cannot load the shim (static, musl, 32-bit or Go)");
    if (!g_ptr_array_find_with_equal_func(run->gaps, gap, g_str_equal, NULL))
        g_ptr_array_add(run->gaps, g_steal_pointer(&gap));
}

bool timed_process_finish_batch(TimedProcess *process, bool is_last) {
    int64_t at_ns = now_ns();
    add_times_to_batch(process);
    if (process->command.unreported_ns || process->command.line)
        process_command_report(&process->command, process->run->batch, !process->living);
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, process->threads);
    for (TimedThread *thread; g_hash_table_iter_next(&threads, NULL, (void **)&thread);) {
        bool is_forgotten = thread->gone_at_ns && at_ns - thread->gone_at_ns > REMEMBERED_NS;
        if (is_last || is_forgotten || thread->running_ns > REMEMBERED_NS)
            note_if_unsampled(process, thread);
        if (is_forgotten)
            g_hash_table_iter_remove(&threads);
    }
    return process->awaits_exec || process->needs_listing || g_hash_table_size(process->threads) > 0;
}
