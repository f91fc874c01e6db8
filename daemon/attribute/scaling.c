#include "daemon/attribute/scaling.h"

#include "daemon/attribute/divider.h"

#define KIND_KEPT_NS UINT64_C(60000000000) /* without a member, since its samples keep files open */

enum {
    MOST_KINDS = 1024,
    MOST_STRETCHED = 30, /* times the time that they stand for, which other threads' samples may be taken to explain */
};

typedef struct {
    BatchThread account; /* what is not yet divided */
    int64_t life_running_ns;
    RawStack *last_stack; /* may be NULL */
    GPtrArray *entries;   /* in this batch */
} Thread;

/* The short threads of one name in a process, or the short processes of one name. */
typedef struct {
    ThreadLabel label; /* with a tid of 0, and for processes a pid of 0 */
    Batch *samples;    /* the latest that there were */
    int64_t weight_ns;
    SampleKind seen;
    GPtrArray *members; /* of Thread, in this batch */
    uint64_t had_members_at_ns;
} Kind;

struct Scaling {
    int64_t period_ns;
    GHashTable *threads, *kinds;
};

static void free_thread(void *thread) {
    raw_stack_unref(((Thread *)thread)->last_stack);
    g_ptr_array_unref(((Thread *)thread)->entries);
    g_free(thread);
}

static void free_kind(void *kind) {
    batch_free(((Kind *)kind)->samples);
    g_ptr_array_unref(((Kind *)kind)->members);
    g_free(kind);
}

Scaling *scaling_new(int64_t period_ns) {
    Scaling *scaling = g_new(Scaling, 1);
    *scaling = (Scaling){.period_ns = period_ns,
                         .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                         .kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_kind)};
    return scaling;
}

void scaling_free(Scaling *scaling) {
    g_hash_table_unref(scaling->threads);
    g_hash_table_unref(scaling->kinds);
    g_free(scaling);
}

static void take_accounts(Scaling *scaling, const Batch *batch) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, batch->threads);
    for (const BatchThread *account; g_hash_table_iter_next(&all, NULL, (void **)&account);) {
        Thread *thread = g_hash_table_lookup(scaling->threads, GUINT_TO_POINTER(account->thread.tid));
        if (!thread) {
            g_hash_table_insert(scaling->threads, GUINT_TO_POINTER(account->thread.tid), thread = g_new0(Thread, 1));
            thread->entries = g_ptr_array_new();
        }
        thread->account.thread = account->thread;
        thread->account.has_ended = account->has_ended;
        state_times_add(&thread->account.times, account->times);
        thread->life_running_ns += account->times.running_ns;
    }
    g_hash_table_iter_init(&all, batch->entries);
    for (BatchEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);) {
        Thread *thread = g_hash_table_lookup(scaling->threads, GUINT_TO_POINTER(entry->thread.tid));
        entry->thread = thread->account.thread;
        g_ptr_array_add(thread->entries, entry);
    }
}

static int64_t weight_of(const Thread *thread, SampleKind seen) {
    int64_t ns = 0;
    for (guint i = 0; i < thread->entries->len; i++) {
        const BatchEntry *entry = thread->entries->pdata[i];
        ns += entry->seen == seen ? entry->amount.ns : 0;
    }
    return ns;
}

static void divide_blocked(Batch *batch, Thread *thread) {
    Divider divider = {thread->account.times.blocked_ns, weight_of(thread, SEEN_BLOCKED)};
    for (guint i = 0; i < thread->entries->len; i++) {
        BatchEntry *entry = thread->entries->pdata[i];
        if (entry->seen == SEEN_BLOCKED)
            entry->times.blocked_ns = divider_take(&divider, entry->amount.ns);
    }
    if (divider.left > 0)
        batch_add(batch, &(BatchEntry){
                             .thread = thread->account.thread, .seen = SEEN_BLOCKED, .times.blocked_ns = divider.left});
    thread->account.times.blocked_ns = 0;
}

static StateTimes take_time(Thread *thread) {
    StateTimes times = thread->account.times;
    thread->account.times = (StateTimes){0};
    return times;
}

static void divide_running(Thread *thread) {
    int64_t weight_ns = weight_of(thread, SEEN_RUNNING);
    if (!weight_ns)
        return;
    RunningDivider divider = running_divider(take_time(thread), weight_ns);
    for (guint i = 0; i < thread->entries->len; i++) {
        BatchEntry *entry = thread->entries->pdata[i];
        if (entry->seen != SEEN_RUNNING)
            continue;
        entry->times = running_divider_take(&divider, entry->amount.ns);
        if (entry->stack && entry->stack->is_whole) {
            raw_stack_unref(thread->last_stack);
            thread->last_stack = raw_stack_ref(entry->stack);
        }
    }
}

static void add_unseen(Batch *batch, const ThreadLabel *thread, RawStack *last_stack, StateTimes times) {
    if (state_times_sum(times) > 0)
        batch_add(batch, &(BatchEntry){.thread = *thread, .seen = SEEN_NOWHERE, .stack = last_stack, .times = times});
}

static void join_kind(Scaling *scaling, Thread *thread) {
    ThreadLabel label = thread->account.thread;
    label.pid = label.pid == label.tid ? 0 : label.pid;
    label.tid = 0;
    char *key = g_strdup_printf("%u %.*s", label.pid, (int)sizeof label.name, label.name);
    Kind *kind = g_hash_table_lookup(scaling->kinds, key);
    if (kind) {
        g_free(key);
    } else {
        g_hash_table_insert(scaling->kinds, key, kind = g_new(Kind, 1));
        *kind = (Kind){.label = label, .members = g_ptr_array_new()};
    }
    g_ptr_array_add(kind->members, thread);
}

static void learn_from_members(Kind *kind, SampleKind seen) {
    int64_t weight_ns = 0;
    for (guint i = 0; i < kind->members->len; i++)
        weight_ns += weight_of(kind->members->pdata[i], seen);
    if (!weight_ns)
        return;
    batch_free(kind->samples);
    kind->samples = batch_new();
    kind->weight_ns = weight_ns;
    kind->seen = seen;
    for (guint i = 0; i < kind->members->len; i++) {
        const GPtrArray *entries = ((const Thread *)kind->members->pdata[i])->entries;
        for (guint j = 0; j < entries->len; j++) {
            BatchEntry entry = *(const BatchEntry *)entries->pdata[j];
            entry.thread = kind->label;
            entry.amount = (Amount){.ns = entry.amount.ns};
            if (entry.seen == seen)
                batch_add(kind->samples, &entry);
        }
    }
}

static void divide_among_kind(Batch *batch, const Kind *kind, StateTimes times) {
    int64_t explained_ns = MIN(times.running_ns, kind->weight_ns * MOST_STRETCHED);
    RunningDivider whole = running_divider(times, times.running_ns);
    RunningDivider divider = running_divider(running_divider_take(&whole, explained_ns), kind->weight_ns);
    GHashTableIter all;
    g_hash_table_iter_init(&all, kind->samples->entries);
    for (const BatchEntry *sample; g_hash_table_iter_next(&all, (void **)&sample, NULL);) {
        BatchEntry entry = *sample;
        entry.times = running_divider_take(&divider, sample->amount.ns);
        batch_add(batch, &entry);
    }
    add_unseen(batch, &kind->label, NULL,
               (StateTimes){.running_ns = whole.running.left, .preempted_ns = whole.preempted.left});
}

/* Without the quick clock's samples, a thread that has some of the usual clock's keeps to those. */
static void divide_kind(Batch *batch, Kind *kind) {
    learn_from_members(kind, SEEN_QUICKLY);
    if (kind->seen != SEEN_QUICKLY)
        learn_from_members(kind, SEEN_RUNNING);
    StateTimes times = {0};
    for (guint i = 0; i < kind->members->len; i++) {
        Thread *thread = kind->members->pdata[i];
        if (kind->seen != SEEN_QUICKLY)
            divide_running(thread);
        if (kind->samples)
            state_times_add(&times, take_time(thread));
    }
    if (state_times_sum(times) > 0)
        divide_among_kind(batch, kind, times);
    g_ptr_array_set_size(kind->members, 0);
}

void scaling_apply(Scaling *scaling, Batch *batch, bool is_last, BatchFilter *stays_apart, void *data) {
    int64_t short_ns = SHORT_THREAD_PERIODS * scaling->period_ns;
    if (g_hash_table_size(scaling->kinds) > MOST_KINDS)
        g_hash_table_remove_all(scaling->kinds);
    take_accounts(scaling, batch);
    GHashTableIter all;
    g_hash_table_iter_init(&all, scaling->threads);
    for (Thread *thread; g_hash_table_iter_next(&all, NULL, (void **)&thread);) {
        divide_blocked(batch, thread);
        if (thread->account.has_ended && thread->life_running_ns < short_ns &&
            !stays_apart(&thread->account.thread, data))
            join_kind(scaling, thread);
        else
            divide_running(thread);
    }
    g_hash_table_iter_init(&all, scaling->kinds);
    for (Kind *kind; g_hash_table_iter_next(&all, NULL, (void **)&kind);) {
        if (kind->members->len)
            kind->had_members_at_ns = batch->until_ns;
        divide_kind(batch, kind);
        if (batch->until_ns > kind->had_members_at_ns + KIND_KEPT_NS)
            g_hash_table_iter_remove(&all);
    }
    g_hash_table_iter_init(&all, scaling->threads);
    for (Thread *thread; g_hash_table_iter_next(&all, NULL, (void **)&thread);) {
        const BatchThread *account = &thread->account;
        if (is_last || account->has_ended || state_times_sum(account->times) >= short_ns ||
            stays_apart(&account->thread, data))
            add_unseen(batch, &account->thread, thread->last_stack, take_time(thread));
        g_ptr_array_set_size(thread->entries, 0);
        if (account->has_ended)
            g_hash_table_iter_remove(&all);
    }
}
