#include "daemon/regions/slow_calls.h"

#include "daemon/attribute/call_samples.h"
#include "daemon/attribute/moments.h"
#include "schema/model/latency.h"
#include "schema/model/stacks.h"

enum {
    MOST_MOMENTS = 1 << 17, /* that outlast a round, for all threads together */
    MOST_OF_THREAD = 4096,
    FEWEST_OF_THREAD = 64,
    MOST_RECENT = 512,   /* of a thread's timed calls, and of its waits for locks */
    ROUNDS_OF_GRACE = 2, /* since the last samples of a process or thread may come a round after its end */
};

typedef struct {
    RunWait *wait;
    int64_t start_ns, end_ns;
} LockWait;

typedef struct {
    uint32_t pid;
    GArray *timeline, *timed_calls, *lock_waits;
    guint first_new;
    unsigned rounds_since_end; /* 0 while it lives */
} Thread;

typedef struct {
    Stretch stretch;
    uint32_t tid;
    WireFunction *wire;
} NotedStretch;

typedef struct {
    CallingProcess process;
    GArray *stretches; /* of NotedStretch */
    unsigned rounds_unread;
} NotedProcess;

typedef struct {
    KeptCall call;
    int64_t start_ns;
    bool is_on_timeline;
} WaitingCall;

struct SlowCalls {
    Run *run;
    Frames *frames;
    GHashTable *processes; /* of NotedProcess, by region */
    NotedProcess *current;
    GHashTable *threads; /* by tid */
    GArray *waiting;     /* of WaitingCall */
    /* From this round's batch. */
    GArray *moments, *ended_tids;
    int64_t until_ns;
};

static void free_process(void *data) {
    NotedProcess *noted = data;
    region_unref(noted->process.region);
    g_array_unref(noted->stretches);
    g_free(noted);
}

static void free_thread(void *data) {
    Thread *thread = data;
    g_array_unref(thread->timeline);
    g_array_unref(thread->timed_calls);
    g_array_unref(thread->lock_waits);
    g_free(thread);
}

SlowCalls *slow_calls_new(Run *run, Frames *frames) {
    SlowCalls *slow_calls = g_new(SlowCalls, 1);
    *slow_calls = (SlowCalls){.run = run,
                              .frames = frames,
                              .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
                              .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                              .waiting = g_array_new(FALSE, FALSE, sizeof(WaitingCall)),
                              .ended_tids = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    return slow_calls;
}

void slow_calls_free(SlowCalls *slow_calls) {
    if (!slow_calls)
        return;
    for (guint i = 0; i < slow_calls->waiting->len; i++)
        calls_clear(&g_array_index(slow_calls->waiting, WaitingCall, i).call);
    g_array_unref(slow_calls->waiting);
    g_array_unref(slow_calls->ended_tids);
    g_clear_pointer(&slow_calls->moments, g_array_unref);
    g_hash_table_unref(slow_calls->processes);
    g_hash_table_unref(slow_calls->threads);
    g_free(slow_calls);
}

void slow_calls_begin_round(SlowCalls *slow_calls, const Batch *batch) {
    slow_calls->moments = g_array_ref(batch->moments);
    slow_calls->until_ns = (int64_t)batch->until_ns;
    GHashTableIter all;
    g_hash_table_iter_init(&all, batch->threads);
    for (const BatchThread *thread; g_hash_table_iter_next(&all, NULL, (void **)&thread);)
        if (thread->has_ended)
            g_array_append_val(slow_calls->ended_tids, thread->thread.tid);
}

void slow_calls_note_process(SlowCalls *slow_calls, CallingProcess process) {
    NotedProcess *noted = slow_calls->current = g_new(NotedProcess, 1);
    *noted = (NotedProcess){process, g_array_new(FALSE, FALSE, sizeof(NotedStretch)), 0};
    g_hash_table_insert(slow_calls->processes, region_ref(process.region), noted);
}

void slow_calls_note_stretch(SlowCalls *slow_calls, uint32_t tid, Stretch stretch, WireFunction *function) {
    NotedStretch noted = {stretch, tid, function};
    g_array_append_val(slow_calls->current->stretches, noted);
}

static Thread *find_thread(const SlowCalls *slow_calls, uint32_t pid, uint32_t tid) {
    Thread *thread = g_hash_table_lookup(slow_calls->threads, GUINT_TO_POINTER(tid));
    return thread && thread->pid == pid ? thread : NULL;
}

static Thread *thread_of(SlowCalls *slow_calls, uint32_t pid, uint32_t tid) {
    Thread *thread = find_thread(slow_calls, pid, tid);
    if (thread)
        return thread;
    thread = g_new(Thread, 1);
    *thread = (Thread){.pid = pid,
                       .timeline = timeline_new(),
                       .timed_calls = g_array_new(FALSE, FALSE, sizeof(TimedCall)),
                       .lock_waits = g_array_new(FALSE, FALSE, sizeof(LockWait))};
    g_hash_table_insert(slow_calls->threads, GUINT_TO_POINTER(tid), thread);
    return thread;
}

static void remember(GArray *recent, const void *one) {
    if (recent->len == MOST_RECENT)
        g_array_remove_range(recent, 0, MOST_RECENT / 4);
    g_array_append_vals(recent, one, 1);
}

void slow_calls_note_timed_call(SlowCalls *slow_calls, const KeptCall *call) {
    int64_t start_ns = slow_calls->current->process.run_start_ns + call->start_ns;
    if (call->duration_ns >= LONG_CALL_NS / 4)
        remember(thread_of(slow_calls, call->pid, call->tid)->timed_calls,
                 &(TimedCall){call->stack->function, start_ns, start_ns + call->duration_ns});
}

void slow_calls_note_lock_wait(SlowCalls *slow_calls, const KeptWait *wait) {
    int64_t start_ns = slow_calls->current->process.run_start_ns + wait->start_ns;
    if (wait->duration_ns >= SLOW_CALL_NS)
        remember(thread_of(slow_calls, wait->pid, wait->tid)->lock_waits,
                 &(LockWait){wait->wait, start_ns, start_ns + wait->duration_ns});
}

void slow_calls_keep(SlowCalls *slow_calls, KeptCall call, bool is_on_timeline) {
    WaitingCall waiting = {call, slow_calls->current->process.run_start_ns + call.start_ns, is_on_timeline};
    g_array_append_val(slow_calls->waiting, waiting);
}

static void end_thread(Thread *thread) {
    if (!thread || thread->rounds_since_end)
        return;
    thread->rounds_since_end = 1;
    timeline_append(thread->timeline, (Moment){.chain = chain_new(NULL, 0, true)});
}

static void extend_timelines(SlowCalls *slow_calls, GHashTable *pids) {
    for (guint i = 0; i < slow_calls->moments->len; i++) {
        const BatchMoment *moment = &g_array_index(slow_calls->moments, BatchMoment, i);
        if (!g_hash_table_contains(pids, GUINT_TO_POINTER(moment->pid)))
            continue;
        Thread *thread = thread_of(slow_calls, moment->pid, moment->tid);
        thread->rounds_since_end = 0;
        timeline_append(thread->timeline, moment_from_batch(slow_calls->frames, moment));
    }
    g_clear_pointer(&slow_calls->moments, g_array_unref);
    for (guint i = 0; i < slow_calls->ended_tids->len; i++)
        end_thread(g_hash_table_lookup(slow_calls->threads,
                                       GUINT_TO_POINTER(g_array_index(slow_calls->ended_tids, uint32_t, i))));
    g_array_set_size(slow_calls->ended_tids, 0);
}

/* The shim's record of the wait for a lock that ended about then, which knows the lock and its holder; or NULL. */
static RunWait *lock_wait_at(const Thread *thread, int64_t end_ns) {
    for (guint i = thread->lock_waits->len; i-- > 0;) {
        const LockWait *wait = &g_array_index(thread->lock_waits, LockWait, i);
        if (wait->start_ns <= end_ns && end_ns <= wait->end_ns + SLOW_CALL_NS)
            return wait->wait;
    }
    return NULL;
}

/* Timers tell of some waits only when they are over, and so may put more into a call than it has room for. */
static void scale_waits_to_fit(KeptCall *call) {
    CallSample *first = call->samples ? (CallSample *)call->samples->data : NULL;
    guint count = first ? call->samples->len : 0;
    int64_t waits_ns = 0;
    for (guint i = 0; i < count; i++)
        waits_ns += first[i].state == WIRE_RUNNING ? 0 : first[i].ns;
    for (guint i = 0; i < count && waits_ns > 0 && waits_ns > call->duration_ns; i++)
        first[i].ns = (int64_t)((__int128)first[i].ns * call->duration_ns / waits_ns);
}

/* No hook has measured the waits of a counted call, so the kernel's are taken. Returns how long it was preempted. */
static int64_t take_waits_from_samples(Run *run, KeptCall *call, const Thread *thread, int64_t run_start_ns) {
    int64_t spent_ns[WIRE_CALL_STATES] = {[WIRE_RUNNING] = call->duration_ns};
    CallPart preempted = {.stack = call->stack};
    for (guint i = call->samples ? call->samples->len : 0; i-- > 0;) {
        CallSample sample = g_array_index(call->samples, CallSample, i);
        if (sample.state == WIRE_RUNNING)
            continue;
        g_array_remove_index_fast(call->samples, i);
        spent_ns[sample.state] += sample.ns;
        spent_ns[WIRE_RUNNING] -= sample.ns;
        if (sample.state == WIRE_PREEMPTED) {
            preempted.count += sample.count;
            preempted.end_ns = MAX(preempted.end_ns, sample.end_ns);
            continue;
        }
        RunWait *wait = sample.state == WIRE_LOCKED_OUT ? lock_wait_at(thread, run_start_ns + sample.end_ns) : NULL;
        RunWait unmeasured = {.stack = sample.stack, .state = sample.state, .holder_state = WIRE_UNSEEN};
        calls_add_part(call, (CallPart){.stack = sample.stack,
                                        .wait = wait ? wait : measures_wait(run, unmeasured),
                                        .count = MAX(sample.count, 1),
                                        .ns = sample.ns,
                                        .end_ns = sample.end_ns});
    }
    if ((preempted.ns = spent_ns[WIRE_PREEMPTED])) {
        preempted.wait =
            measures_wait(run, (RunWait){.stack = call->stack, .state = WIRE_PREEMPTED, .holder_state = WIRE_UNSEEN});
        calls_add_part(call, preempted);
    }
    for (WireState state = WIRE_SLEEPING; state < WIRE_CALL_STATES; state++)
        call->state = spent_ns[state] > spent_ns[call->state] ? state : call->state;
    return preempted.ns;
}

static RunStack *stack_of(Run *run, const Chain *chain, RunFunction *function) {
    RunStack *root = chain->is_whole ? NULL : run_stack(run, NULL, NULL);
    return run_stack(run, run_stack_of_chain(run, root, chain->functions, chain_find(chain, function, 0)), function);
}

static void have_timed_again(Region *region, WireFunction *function) {
    uint32_t advice = PEEK(function->advice);
    if (!region->has_other_reader && (advice == WIRE_UNADVISED || advice == WIRE_RECORD) &&
        atomic_compare_exchange_strong(&function->advice, &advice, WIRE_WAS_SLOW))
        wire_renew_orders(region->header);
}

static void keep_long_call(Run *run, const CallingProcess *process, const NotedStretch *noted, const Thread *thread,
                           const LongCall *found) {
    /* As with timed calls, one that is open when the process exits ends there. */
    KeptCall call = {.start_ns = found->start_ns - process->run_start_ns,
                     .duration_ns = MIN(found->end_ns, process->read_at_ns) - found->start_ns,
                     .pid = process->pid,
                     .tid = noted->tid,
                     .lot = UINT32_MAX,
                     .estimated = true};
    if (call.start_ns < 0 || call.duration_ns <= 0)
        return;
    call.stack = stack_of(run, found->chain, noted->stretch.function);
    call_samples_add(run, &call, thread->timeline, found->start_ns);
    scale_waits_to_fit(&call);
    int64_t preempted_ns = take_waits_from_samples(run, &call, thread, process->run_start_ns);
    if (call.duration_ns - preempted_ns >= LONG_CALL_NS / 2)
        have_timed_again(process->region, noted->wire);
    latency_add_long_call(run, noted->stretch.function, call.duration_ns);
    calls_keep(run, call);
}

static void keep_long_calls(SlowCalls *slow_calls, const NotedProcess *noted) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(LongCall));
    for (guint i = 0; i < noted->stretches->len; i++) {
        const NotedStretch *stretch = &g_array_index(noted->stretches, NotedStretch, i);
        const Thread *thread = find_thread(slow_calls, noted->process.pid, stretch->tid);
        if (!thread)
            continue;
        long_calls_find(&(ThreadHistory){thread->timeline, thread->first_new, thread->timed_calls}, &stretch->stretch,
                        g_array_set_size(found, 0));
        for (guint j = 0; j < found->len; j++)
            keep_long_call(slow_calls->run, &noted->process, stretch, thread, &g_array_index(found, LongCall, j));
    }
}

static void keep_waiting_calls(SlowCalls *slow_calls, bool is_last) {
    guint left = 0;
    for (guint i = 0; i < slow_calls->waiting->len; i++) {
        WaitingCall waiting = g_array_index(slow_calls->waiting, WaitingCall, i);
        if (!is_last && waiting.start_ns + waiting.call.duration_ns > slow_calls->until_ns) {
            g_array_index(slow_calls->waiting, WaitingCall, left++) = waiting;
            continue;
        }
        const Thread *thread = find_thread(slow_calls, waiting.call.pid, waiting.call.tid);
        if (thread)
            call_samples_add(slow_calls->run, &waiting.call, thread->timeline, waiting.start_ns);
        (waiting.is_on_timeline ? calls_keep_on_timeline : calls_keep)(slow_calls->run, waiting.call);
    }
    g_array_set_size(slow_calls->waiting, left);
}

static void age_threads(SlowCalls *slow_calls, GHashTable *pids) {
    guint most = MOST_MOMENTS / (g_hash_table_size(slow_calls->threads) + 1);
    GHashTableIter all;
    g_hash_table_iter_init(&all, slow_calls->threads);
    for (Thread *thread; g_hash_table_iter_next(&all, NULL, (void **)&thread);) {
        timeline_thin(thread->timeline, CLAMP(most, FEWEST_OF_THREAD, MOST_OF_THREAD));
        thread->first_new = thread->timeline->len;
        bool is_over = thread->rounds_since_end && thread->rounds_since_end++ >= ROUNDS_OF_GRACE;
        if (is_over || !thread->timeline->len || !g_hash_table_contains(pids, GUINT_TO_POINTER(thread->pid)))
            g_hash_table_iter_remove(&all);
    }
}

void slow_calls_finish_round(SlowCalls *slow_calls, bool is_last) {
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    GHashTableIter all;
    g_hash_table_iter_init(&all, slow_calls->processes);
    for (const NotedProcess *noted; g_hash_table_iter_next(&all, NULL, (void **)&noted);)
        g_hash_table_add(pids, GUINT_TO_POINTER(noted->process.pid));
    extend_timelines(slow_calls, pids);
    g_hash_table_iter_init(&all, slow_calls->threads);
    for (Thread *thread; is_last && g_hash_table_iter_next(&all, NULL, (void **)&thread);)
        end_thread(thread);
    g_hash_table_iter_init(&all, slow_calls->processes);
    for (NotedProcess *noted; g_hash_table_iter_next(&all, NULL, (void **)&noted);) {
        keep_long_calls(slow_calls, noted);
        if (++noted->rounds_unread >= ROUNDS_OF_GRACE)
            g_hash_table_iter_remove(&all);
    }
    keep_waiting_calls(slow_calls, is_last);
    age_threads(slow_calls, pids);
    slow_calls->current = NULL;
}
