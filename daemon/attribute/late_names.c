#include "daemon/attribute/late_names.h"

enum { MOST_HELD = 1 << 17 };

static bool awaits_names(Frames *frames, const BatchEntry *entry) {
    return entry->stack && frames_await_names(frames, entry->thread.pid, entry->stack);
}

void late_names_exchange(Frames *frames, Batch *batch, Batch *held, GHashTable *exempt, bool is_last) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, batch->entries);
    for (const BatchEntry *entry; !is_last && g_hash_table_iter_next(&all, (void **)&entry, NULL);)
        if (g_hash_table_size(held->entries) < MOST_HELD &&
            !g_hash_table_contains(exempt, GUINT_TO_POINTER(entry->thread.pid)) && awaits_names(frames, entry)) {
            batch_add(held, entry);
            g_hash_table_iter_remove(&all);
        }
    g_hash_table_iter_init(&all, held->entries);
    for (const BatchEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);)
        if (is_last || !awaits_names(frames, entry)) {
            batch_add(batch, entry);
            g_hash_table_iter_remove(&all);
        }
}
