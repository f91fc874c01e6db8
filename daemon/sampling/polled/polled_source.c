#include "daemon/sampling/polled/polled_source.h"

#include "daemon/sampling/blocked.h"
#include "daemon/sampling/perf/reader.h"
#include "daemon/sampling/polled/followed.h"
#include "daemon/sampling/timers/proc_files.h"
#include "schema/arch/ticks.h"

#include <errno.h>
#include <sys/resource.h>

enum {
    /* Stacks of blocked threads that are read each second, and with each batch. */
    STACKS_PER_LOOK = 8,
    STACKS_PER_BATCH = 32,
    READINGS_AT_ONCE = 64, /* before the buffers are emptied again */
    DESCRIPTORS_PERCENT = 50,
};

struct PolledSource {
    Subscriber subscriber; /* first */
    Buffers *buffers;
    EventSet *events;
    Followed followed;     /* guarded by the reader's lock */
    bool is_denied_memory; /* of some process */
};

static int64_t now_ns(void) { return (int64_t)wire_clock_ns(CLOCK_MONOTONIC); }

static void handle(Subscriber *subscriber, const Record *record) {
    followed_handle(&((PolledSource *)subscriber)->followed, record);
}

PolledSource *polled_source_new(uint32_t rate_hz, GError **error) {
    g_autofree PolledSource *source = g_new(PolledSource, 1);
    int64_t period_ns = INT64_C(1000000000) / rate_hz;
    *source = (PolledSource){.subscriber.handle = handle,
                             .events = event_set_new_clock((uint64_t)period_ns, &source->subscriber, error)};
    if (!source->events)
        return NULL;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    if (!(source->buffers = reader_subscribe(&source->subscriber, error))) {
        event_set_free(source->events);
        return NULL;
    }
    followed_init(&source->followed, period_ns);
    return g_steal_pointer(&source);
}

static void free_empty_families(PolledSource *source) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, source->followed.families);
    for (Family *family; g_hash_table_iter_next(&all, NULL, (void **)&family);)
        if (!family->threads && !family->ended->len) {
            g_hash_table_iter_remove(&all);
            family_free(family, source->buffers);
        }
}

void polled_source_free(PolledSource *source) {
    GMutexLocker *locker = reader_lock();
    g_autoptr(GList) threads = g_hash_table_get_values(source->followed.threads);
    for (const GList *link = threads; link; link = link->next)
        followed_end_thread(&source->followed, link->data, now_ns());
    g_autoptr(GList) families = g_hash_table_get_values(source->followed.families);
    for (const GList *link = families; link; link = link->next)
        followed_free_ended(link->data);
    free_empty_families(source);
    reader_unsubscribe(&source->subscriber);
    g_mutex_locker_free(locker);
    followed_clear(&source->followed);
    event_set_free(source->events);
    g_free(source);
}

char *polled_source_describe_shortfalls(const PolledSource *source) {
    const char *notes[3] = {NULL};
    size_t count = 0;
    if (!event_set_sees_kernel(source->events))
        notes[count++] = "the kernel withholds its own time; 'sysctl kernel.perf_event_paranoid=1' shows it";
    if (source->is_denied_memory)
        notes[count++] =
            "profd may not read the stacks of waits; 'sysctl kernel.yama.ptrace_scope=0' or CAP_SYS_PTRACE allows it";
    return count ? g_strjoinv(". Also, ", (char **)notes) : NULL;
}

Membership polled_source_membership(PolledSource *source, uint32_t pid) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    reader_catch_up();
    const PolledProcess *process = followed_process(&source->followed, pid);
    if (process)
        g_ref_string_acquire(process->membership.label);
    return process ? process->membership : (Membership){0};
}

static int descriptor_limit(void) {
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return (int)(MIN(descriptors.rlim_cur, G_MAXINT) * DESCRIPTORS_PERCENT / 100);
}

static void change_family(PolledThread *thread, Family *family) {
    thread->family->is_shared = true;
    thread->family->threads--;
    thread->family = family;
    family->threads++;
}

/* A thread that is followed already keeps its account, and only changes its family. */
static void adopt(PolledSource *source, OpenedProcess *opened, Membership membership, int64_t new_since_ns) {
    Followed *followed = &source->followed;
    PolledProcess *process = followed_process(followed, opened->pid);
    if (!process)
        process = followed_add_process(followed, opened->pid, NULL);
    followed_move_process(process, membership);
    for (guint i = opened->tids->len; i-- > 0;) {
        Family *family = family_start(opened, opened->first_origin + i, source->buffers);
        g_hash_table_insert(followed->families, GUINT_TO_POINTER(family->origin), family);
    }
    address_space_read_maps(process->space, followed->images, opened->pid, g_array_index(opened->tids, uint32_t, 0));
    for (guint i = 0; i < opened->tids->len; i++) {
        uint32_t tid = g_array_index(opened->tids, uint32_t, i);
        Family *family = g_hash_table_lookup(followed->families, GUINT_TO_POINTER(opened->first_origin + i));
        PolledThread *thread = followed_thread(followed, tid);
        if (thread) {
            change_family(thread, family);
            continue;
        }
        thread = followed_add_thread(followed, opened->pid, tid, family, now_ns());
        process->command.unreported_ns +=
            polled_thread_catch_up(thread, followed->batch, process->space,
                                   new_since_ns ? MAX(new_since_ns, proc_birth_ns(opened->pid, tid)) : 0);
        followed_give_turn(followed, thread);
    }
}

static bool move(PolledSource *source, uint32_t pid, Membership membership) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    reader_catch_up();
    PolledProcess *process = followed_process(&source->followed, pid);
    if (process)
        followed_move_process(process, membership);
    return process;
}

int polled_source_add(PolledSource *source, uint32_t pid, Membership membership, int64_t new_since_ns) {
    if (move(source, pid, membership))
        return 0;
    g_autoptr(OpenedProcess) opened =
        event_set_open(source->events, pid, buffers_cpus(source->buffers), descriptor_limit());
    if (!opened)
        return errno;
    source->is_denied_memory |= blocked_stack_is_denied(pid);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    adopt(source, opened, membership, new_since_ns);
    return 0;
}

/* Events cannot be taken from one of the threads that have inherited them. So the others get new ones. */
static void reopen_relatives(PolledSource *source, unsigned watch) {
    Followed *followed = &source->followed;
    g_autoptr(GList) threads = g_hash_table_get_values(followed->threads);
    g_autoptr(GHashTable) closing = g_hash_table_new(NULL, NULL);
    for (const GList *link = threads; link; link = link->next)
        if (((PolledThread *)link->data)->process->membership.watch == watch)
            g_hash_table_add(closing, ((PolledThread *)link->data)->family);
    for (const GList *link = threads; link; link = link->next) {
        const PolledThread *thread = link->data;
        if (thread->process->membership.watch == watch || !g_hash_table_contains(closing, thread->family))
            continue;
        g_autoptr(OpenedProcess) opened =
            event_set_open(source->events, thread->timed->label.pid, buffers_cpus(source->buffers), descriptor_limit());
        if (opened)
            adopt(source, opened, thread->process->membership, 0);
    }
}

void polled_source_drop(PolledSource *source, unsigned watch) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    Followed *followed = &source->followed;
    reopen_relatives(source, watch);
    g_autoptr(GList) threads = g_hash_table_get_values(followed->threads);
    for (const GList *link = threads; link; link = link->next) {
        PolledThread *thread = link->data;
        if (thread->process->membership.watch != watch)
            continue;
        followed_end_thread(followed, thread, now_ns());
        followed_forget_last_ended(thread->family);
    }
    free_empty_families(source);
    g_hash_table_remove(followed->efforts, GUINT_TO_POINTER(watch));
}

Headcount polled_source_count(PolledSource *source, unsigned watch) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    Headcount count = {0};
    GHashTableIter all;
    g_hash_table_iter_init(&all, source->followed.processes);
    for (const PolledProcess *process; g_hash_table_iter_next(&all, NULL, (void **)&process);)
        if (process->membership.watch == watch) {
            count.processes++;
            count.threads += process->living_threads;
        }
    return count;
}

unsigned polled_source_take_effort(PolledSource *source, unsigned watch) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    void *effort = NULL;
    g_hash_table_steal_extended(source->followed.efforts, GUINT_TO_POINTER(watch), NULL, &effort);
    return GPOINTER_TO_UINT(effort);
}

static void read_thread(Followed *followed, PolledThread *thread, bool looks, int64_t at_ns) {
    followed_add_effort(followed, thread);
    if (polled_thread_read(thread, followed->batch, looks ? thread->process->space : NULL, at_ns)) {
        followed_give_turn(followed, thread);
        return;
    }
    reader_catch_up(); /* for the record of its exit, unless that was lost */
    if (!thread->timed->gone_at_ns)
        followed_end_thread(followed, thread, at_ns);
}

static void read_maps(Followed *followed) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, followed->processes);
    for (void *pid, *process; g_hash_table_iter_next(&all, &pid, &process);)
        address_space_read_maps(((PolledProcess *)process)->space, followed->images, GPOINTER_TO_UINT(pid),
                                GPOINTER_TO_UINT(pid));
}

void polled_source_look(PolledSource *source) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    Followed *followed = &source->followed;
    reader_catch_up();
    if (followed->has_lost_records) /* some may have told of mappings */
        read_maps(followed);
    followed->has_lost_records = false;
    for (guint left = MIN(followed->turns.length, STACKS_PER_LOOK); left && followed->turns.length; left--) {
        PolledThread *thread = g_steal_pointer(&g_queue_pop_head_link(&followed->turns)->data);
        read_thread(followed, thread, true, now_ns());
    }
}

static void read_all_threads(Followed *followed, int64_t at_ns) {
    g_autoptr(GList) threads = g_hash_table_get_values(followed->threads);
    unsigned readings = 0, stacks = 0;
    for (const GList *link = threads; link; link = link->next) {
        PolledThread *thread = link->data;
        if (readings++ % READINGS_AT_ONCE == 0)
            reader_catch_up();
        if (thread->timed->gone_at_ns)
            continue;
        read_thread(followed, thread, stacks < STACKS_PER_BATCH, at_ns);
        stacks += thread->has_run;
    }
}

static void settle_family(Followed *followed, Family *family) {
    if (!family->explained_ns && !family->ended->len)
        return;
    int64_t unexplained_ns = family_settle(family, &followed->batch->lost_samples);
    g_autofree LastStretch *stretches = g_new(LastStretch, family->ended->len);
    int64_t sampled_ns = 0;
    for (guint i = 0; i < family->ended->len; i++) {
        stretches[i] = polled_thread_last_stretch(family->ended->pdata[i]);
        sampled_ns += stretches[i].sampled_ns;
    }
    family_divide(family->is_shared ? sampled_ns : unexplained_ns, followed->period_ns, stretches, family->ended->len);
    for (guint i = 0; i < family->ended->len; i++)
        polled_thread_add_last_stretch(family->ended->pdata[i], followed->batch, stretches[i].running_ns);
}

typedef struct {
    GHashTable *by_label, *by_tid;
} Batches;

static void report_commands(PolledProcess *process, Batch *batch) {
    g_autoptr(Batch) past = g_steal_pointer(&process->past_commands);
    for (guint i = 0; past && i < past->commands->len; i++)
        batch_add_command(batch, g_array_index(past->commands, BatchCommand, i));
    process_command_report(&process->command, batch, !process->living_threads);
}

static void finish_thread(PolledSource *source, PolledThread *thread, Batches batches) {
    Followed *followed = &source->followed;
    thread->process->command.unreported_ns +=
        polled_thread_finish_batch(thread, followed->batch, followed->period_ns, event_set_sees_kernel(source->events));
    char *label = thread->process->membership.label;
    if (!g_hash_table_contains(batches.by_label, label))
        g_hash_table_insert(batches.by_label, g_ref_string_acquire(label), batch_new());
    g_hash_table_insert(batches.by_tid, GUINT_TO_POINTER(thread->timed->label.tid),
                        g_hash_table_lookup(batches.by_label, label));
    report_commands(thread->process, g_hash_table_lookup(batches.by_label, label));
}

/* What has no batch is of a thread that has been dropped. A loss may be anybody's, so each batch is told of it. */
static void share_out(Batch *whole, Batches batches) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, whole->threads);
    for (void *tid, *thread; g_hash_table_iter_next(&all, &tid, &thread);)
        *batch_thread(g_hash_table_lookup(batches.by_tid, tid), &((BatchThread *)thread)->thread) =
            *(BatchThread *)thread;
    g_hash_table_iter_init(&all, whole->entries);
    for (const BatchEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);) {
        Batch *batch = g_hash_table_lookup(batches.by_tid, GUINT_TO_POINTER(entry->thread.tid));
        if (batch)
            batch_add(batch, entry);
    }
    g_hash_table_iter_init(&all, batches.by_label);
    for (Batch *batch; g_hash_table_iter_next(&all, NULL, (void **)&batch);) {
        batch->lost_samples = whole->lost_samples;
        batch->until_ns = whole->until_ns;
    }
}

GHashTable *polled_source_take(PolledSource *source, int64_t until_ns) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    Followed *followed = &source->followed;
    read_all_threads(followed, until_ns);
    g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
    Batches batches = {
        g_hash_table_new_full(NULL, NULL, (GDestroyNotify)g_ref_string_release, (GDestroyNotify)batch_free), by_tid};
    GHashTableIter all;
    g_hash_table_iter_init(&all, followed->families);
    for (Family *family; g_hash_table_iter_next(&all, NULL, (void **)&family);) {
        settle_family(followed, family);
        for (guint i = 0; i < family->ended->len; i++)
            finish_thread(source, family->ended->pdata[i], batches);
        followed_free_ended(family);
    }
    free_empty_families(source);
    g_hash_table_iter_init(&all, followed->threads);
    for (PolledThread *thread; g_hash_table_iter_next(&all, NULL, (void **)&thread);)
        finish_thread(source, thread, batches);
    followed->batch->until_ns = (uint64_t)until_ns;
    share_out(followed->batch, batches);
    batch_free(followed->batch);
    followed->batch = batch_new();
    images_expire(followed->images, (uint64_t)until_ns);
    return batches.by_label;
}
