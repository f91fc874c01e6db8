#include "daemon/sampling/polled/followed.h"

#include "daemon/sampling/perf/sample_stack.h"

static void clear_process(void *data) {
    PolledProcess *process = data;
    address_space_free(process->space);
    process_command_clear(&process->command);
    batch_free(process->past_commands);
    membership_clear(&process->membership);
}

static void release_process(void *process) { g_rc_box_release_full(process, clear_process); }

void followed_init(Followed *followed, int64_t period_ns) {
    *followed = (Followed){.period_ns = period_ns,
                           .images = images_new(),
                           .processes = g_hash_table_new_full(NULL, NULL, NULL, release_process),
                           .threads = g_hash_table_new(NULL, NULL),
                           .families = g_hash_table_new(NULL, NULL),
                           .efforts = g_hash_table_new(NULL, NULL),
                           .batch = batch_new(),
                           .places = g_array_new(FALSE, FALSE, sizeof(Place))};
}

void followed_clear(Followed *followed) {
    g_hash_table_unref(followed->processes);
    g_hash_table_unref(followed->threads);
    g_hash_table_unref(followed->families);
    g_hash_table_unref(followed->efforts);
    batch_free(followed->batch);
    g_array_unref(followed->places);
    images_free(followed->images);
}

PolledProcess *followed_process(const Followed *followed, uint32_t pid) {
    return g_hash_table_lookup(followed->processes, GUINT_TO_POINTER(pid));
}

void followed_move_process(PolledProcess *process, Membership membership) {
    g_ref_string_acquire(membership.label);
    membership_clear(&process->membership);
    process->membership = membership;
}

PolledProcess *followed_add_process(Followed *followed, uint32_t pid, const PolledProcess *parent) {
    PolledProcess *process = g_rc_box_new0(PolledProcess);
    process->space = address_space_new(parent ? parent->space : NULL);
    process->command.pid = pid;
    if (parent) {
        followed_move_process(process, parent->membership);
        process_command_inherit(&process->command, &parent->command);
    } else {
        process_command_adopt(&process->command);
    }
    g_hash_table_insert(followed->processes, GUINT_TO_POINTER(pid), process);
    return process;
}

PolledThread *followed_thread(const Followed *followed, uint32_t tid) {
    return g_hash_table_lookup(followed->threads, GUINT_TO_POINTER(tid));
}

void followed_give_turn(Followed *followed, PolledThread *thread) {
    if (!thread->has_run || thread->turn.data || thread->timed->gone_at_ns)
        return;
    thread->turn.data = thread;
    g_queue_push_tail_link(&followed->turns, &thread->turn);
}

PolledThread *followed_add_thread(Followed *followed, uint32_t pid, uint32_t tid, Family *family, int64_t at_ns) {
    PolledThread *thread = polled_thread_new(pid, tid, at_ns);
    thread->process = g_rc_box_acquire(followed_process(followed, pid));
    thread->process->living_threads++;
    thread->family = family;
    family->threads++;
    g_hash_table_insert(followed->threads, GUINT_TO_POINTER(tid), thread);
    return thread;
}

void followed_end_thread(Followed *followed, PolledThread *thread, int64_t at_ns) {
    const ThreadLabel *label = &thread->timed->label;
    thread->timed->gone_at_ns = at_ns;
    if (g_steal_pointer(&thread->turn.data))
        g_queue_unlink(&followed->turns, &thread->turn);
    g_hash_table_remove(followed->threads, GUINT_TO_POINTER(label->tid));
    if (--thread->process->living_threads == 0 && followed_process(followed, label->pid) == thread->process)
        g_hash_table_remove(followed->processes, GUINT_TO_POINTER(label->pid));
    thread->family->threads--;
    g_ptr_array_add(thread->family->ended, thread);
}

void followed_forget_last_ended(Family *family) {
    PolledThread *thread = g_ptr_array_steal_index(family->ended, family->ended->len - 1);
    release_process(thread->process);
    polled_thread_free(thread);
}

void followed_free_ended(Family *family) {
    while (family->ended->len)
        followed_forget_last_ended(family);
}

void followed_add_effort(Followed *followed, const PolledThread *thread) {
    void *watch = GUINT_TO_POINTER(thread->process->membership.watch);
    g_hash_table_insert(followed->efforts, watch,
                        GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(followed->efforts, watch)) + 1));
}

static void note_fork(Followed *followed, const Record *record, Family *family) {
    const PolledThread *parent = followed_thread(followed, record->parent_tid);
    const PolledThread *known = followed_thread(followed, record->tid);
    family->is_shared |= known && known->family != family;
    if (known || !parent || parent->family != family)
        return;
    if (!followed_process(followed, record->pid))
        followed_add_process(followed, record->pid, parent->process);
    PolledThread *thread = followed_add_thread(followed, record->pid, record->tid, family, (int64_t)record->time_ns);
    timed_thread_name(thread->timed, parent->timed->label.name);
    followed_give_turn(followed, thread);
    followed_add_effort(followed, thread);
}

/* A thread is unknown if its fork was lost, or if it has called exec and so taken its process's number. */
static PolledThread *reporting_thread(Followed *followed, const Record *record, Family *family) {
    PolledThread *thread = followed_thread(followed, record->tid);
    const PolledProcess *process = followed_process(followed, record->pid);
    if (!thread && process && record->type != PERF_RECORD_EXIT && (int32_t)record->tid > 0) {
        thread = followed_add_thread(followed, record->pid, record->tid, family, (int64_t)record->time_ns);
        polled_thread_catch_up(thread, followed->batch, process->space, 0);
    }
    family->is_shared |= thread && thread->family != family;
    return thread && thread->family == family ? thread : NULL;
}

static void note_sample(Followed *followed, PolledThread *thread, const Record *record) {
    process_command_retry(&thread->process->command);
    g_autoptr(RawStack) stack = sample_stack(record, thread->process->space, followed->places);
    polled_thread_add_sample(thread, followed->batch, stack, (int64_t)record->time_ns, followed->period_ns);
    followed_give_turn(followed, thread);
    followed_add_effort(followed, thread);
}

static void note_renaming(Followed *followed, PolledThread *thread, const Record *record) {
    PolledThread *renamed = followed_thread(followed, record->renaming.tid);
    if (renamed)
        timed_thread_name(renamed->timed, record->renaming.name);
    if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
        return;
    PolledProcess *process = thread->process;
    process->past_commands = process->past_commands ?: batch_new();
    process_command_exec(&process->command, process->past_commands, record->renaming.name, NULL, record->time_ns);
    address_space_free(process->space);
    process->space = address_space_new(NULL);
    polled_thread_forget_stacks(thread);
    followed_give_turn(followed, thread);
}

void followed_handle(Followed *followed, const Record *record) {
    if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES) {
        followed->has_lost_records = true;
        return;
    }
    Family *family = g_hash_table_lookup(followed->families, GUINT_TO_POINTER(record->origin));
    if (record->type == PERF_RECORD_FORK) {
        note_fork(followed, record, family);
        return;
    }
    PolledThread *thread = reporting_thread(followed, record, family);
    if (!thread)
        return;
    if (record->type == PERF_RECORD_SAMPLE)
        note_sample(followed, thread, record);
    else if (record->type == PERF_RECORD_MMAP2)
        address_space_map(thread->process->space, followed->images, record->pid, &record->mapping);
    else if (record->type == PERF_RECORD_COMM)
        note_renaming(followed, thread, record);
    else if (record->type == PERF_RECORD_EXIT)
        followed_end_thread(followed, thread, (int64_t)record->time_ns);
}
