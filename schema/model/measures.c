#include "schema/model/measures.h"

#include "schema/model/lock_rows.h"

static guint hash_wait(const void *key) {
    const RunWait *wait = key;
    return run_hash((uintptr_t)wait->stack + (uintptr_t)wait->lock, (uintptr_t)wait->holder);
}

static gboolean same_wait(const void *one, const void *other) {
    const RunWait *a = one, *b = other;
    return a->stack == b->stack && a->holder == b->holder && a->lock == b->lock && a->state == b->state &&
           a->holder_state == b->holder_state;
}

Measures *measures_new(void) {
    Measures *measures = g_new(Measures, 1);
    *measures = (Measures){.lock_rows = lock_rows_new(),
                           .waits = g_hash_table_new_full(hash_wait, same_wait, g_free, NULL),
                           .unstored_values = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .changed_waits = g_ptr_array_new(),
                           .locks_with_waits = g_ptr_array_new()};
    return measures;
}

void measures_free(Measures *measures) {
    lock_rows_free(measures->lock_rows);
    for (size_t i = 0; i < G_N_ELEMENTS(measures->other_locks); i++)
        g_clear_pointer(&measures->other_locks[i].unstored_waits, g_array_unref);
    g_hash_table_unref(measures->waits);
    g_hash_table_unref(measures->unstored_values);
    g_ptr_array_unref(measures->changed_waits);
    g_ptr_array_unref(measures->locks_with_waits);
    g_free(measures);
}

void measures_add_to_value(Run *run, RunValue added) {
    added.name = run_text(run, added.name);
    RunValue *value = g_hash_table_lookup(run->measures->unstored_values, added.name);
    if (!value) {
        g_hash_table_insert(run->measures->unstored_values, (void *)added.name, g_memdup2(&added, sizeof added));
        return;
    }
    value->count = add_capped(value->count, added.count);
    value->sum += added.sum;
    value->min = MIN(value->min, added.min);
    value->max = MAX(value->max, added.max);
    value->last = added.last_ns >= value->last_ns ? added.last : value->last;
    value->last_ns = MAX(value->last_ns, added.last_ns);
}

RunLock *measures_other_locks(Run *run, WireLockKind kind) {
    RunLock *lock = &run->measures->other_locks[kind];
    if (!lock->name)
        *lock = (RunLock){.name = RUN_OTHER_LOCKS, .place = "", .kind = kind};
    return lock;
}

RunWait *measures_wait(Run *run, RunWait key) {
    RunWait *wait = run_find_or_copy(run->measures->waits, &key, sizeof key);
    if (!wait->id) /* a kept call may name it before its counters have been read */
        measures_add_to_wait(run, wait, 0, 0, 0);
    return wait;
}

void measures_add_to_wait(Run *run, RunWait *wait, int64_t waits, int64_t wait_ns, int64_t max_ns) {
    wait->waits = add_capped(wait->waits, waits);
    wait->wait_ns = add_capped(wait->wait_ns, wait_ns);
    wait->max_ns = MAX(wait->max_ns, max_ns);
    if (!wait->is_changed)
        g_ptr_array_add(run->measures->changed_waits, wait);
    wait->is_changed = true;
}

static int by_minute_and_longest_first(const void *one, const void *other) {
    const KeptWait *a = one, *b = other;
    if (kept_minute(a->start_ns) != kept_minute(b->start_ns))
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->duration_ns < b->duration_ns) - (a->duration_ns > b->duration_ns);
}

static void thin_waits(GArray *waits) {
    g_array_sort(waits, by_minute_and_longest_first);
    KeptWait *all = (KeptWait *)waits->data;
    guint count = 0;
    for (guint i = 0; i < waits->len; i++)
        if (count < KEPT_WAITS || kept_minute(all[count - KEPT_WAITS].start_ns) != kept_minute(all[i].start_ns))
            all[count++] = all[i];
    g_array_set_size(waits, count);
}

void measures_keep_wait(Run *run, KeptWait kept) {
    RunLock *lock = kept.wait->lock;
    if (!lock->unstored_waits) {
        lock->unstored_waits = g_array_new(FALSE, FALSE, sizeof kept);
        g_ptr_array_add(run->measures->locks_with_waits, lock);
    }
    g_array_append_val(lock->unstored_waits, kept);
    if (lock->unstored_waits->len % (2 * KEPT_WAITS) == 0)
        thin_waits(lock->unstored_waits);
}

const char *measures_state_name(WireState state) {
    static const char *const names[] = {[WIRE_RUNNING] = "running",
                                        [WIRE_SLEEPING] = "sleeping",
                                        [WIRE_LOCKED_OUT] = "lock",
                                        [WIRE_PREEMPTED] = "preempted",
                                        [WIRE_HOLDING_BRIEFLY] = "brief"};
    return state < G_N_ELEMENTS(names) ? names[state] : NULL;
}

const char *measures_kind_name(WireLockKind kind) {
    static const char *const names[] = {
        [WIRE_MUTEX] = "mutex", [WIRE_RWLOCK] = "rwlock", [WIRE_CONDITION] = "condition"};
    return names[kind];
}

void measures_mark_stored(Measures *measures) {
    for (guint i = 0; i < measures->changed_waits->len; i++) {
        RunWait *wait = measures->changed_waits->pdata[i];
        wait->waits = wait->wait_ns = wait->max_ns = 0;
        wait->is_changed = false;
    }
    for (guint i = 0; i < measures->locks_with_waits->len; i++)
        g_clear_pointer(&((RunLock *)measures->locks_with_waits->pdata[i])->unstored_waits, g_array_unref);
    const GPtrArray *locks = lock_rows_list(measures->lock_rows);
    for (guint i = 0; i < locks->len; i++)
        ((RunLock *)locks->pdata[i])->is_changed = false;
    g_ptr_array_set_size(measures->changed_waits, 0);
    g_ptr_array_set_size(measures->locks_with_waits, 0);
    g_hash_table_remove_all(measures->unstored_values);
}
