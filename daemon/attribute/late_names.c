#include "daemon/attribute/late_names.h"

enum { MOST_HELD = 1 << 17 };

void late_names_exchange(Frames *frames, Tally *tally, Tally *held, GHashTable *exempt, bool is_last) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, tally->entries);
    for (const TallyEntry *entry; !is_last && g_hash_table_iter_next(&all, (void **)&entry, NULL);)
        if (g_hash_table_size(held->entries) < MOST_HELD &&
            !g_hash_table_contains(exempt, GUINT_TO_POINTER(entry->thread.pid)) &&
            frames_await_names(frames, entry->thread.pid, entry->stack)) {
            tally_add(held, &entry->thread, entry->counter, entry->stack, entry->amount);
            g_hash_table_iter_remove(&all);
        }
    g_hash_table_iter_init(&all, held->entries);
    for (const TallyEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);)
        if (is_last || !frames_await_names(frames, entry->thread.pid, entry->stack)) {
            tally_add(tally, &entry->thread, entry->counter, entry->stack, entry->amount);
            g_hash_table_iter_remove(&all);
        }
}
