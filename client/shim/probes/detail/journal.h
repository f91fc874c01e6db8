/* A lane's journal of finished calls and waits, from which it can tell what happened inside a call that proves slow.
 *
 * Entries are in the order in which they ended, so those of an open call are the ones since its start. A full journal
 * merges equal entries that no open call's start divides, and if that is not enough, forgets the shortest. */
#pragma once

#include "client/shim/probes/lane.h"

typedef struct JournalEntry {
    union {
        struct {
            uint32_t node;
            union {
                uint16_t wait, flags; /* the second for calls */
            };
            uint8_t kind;  /* the WireEventKind that reports it */
            uint8_t state; /* WireState */
        };
        uint64_t key;
    };
    uint64_t count, ticks, end_ticks;
} JournalEntry;

void journal_make_room(Lane *lane);

static inline void journal_add(Lane *lane, JournalEntry entry) {
    Journal *journal = &lane->journal;
    if (unlikely(journal->count >= journal->capacity))
        journal_make_room(lane);
    uint32_t count = journal->count;
    if (unlikely(count >= journal->capacity))
        return;
    signal_fence();
    journal->entries[count] = entry;
    signal_fence();
    journal->count = count + 1;
}

/* The index of the first entry of the open call that started then. */
uint32_t journal_since(const Journal *journal, uint64_t start_ticks);
/* Merges the equal entries from `first` on, which must all belong to the innermost call. */
void journal_merge(Lane *lane, uint32_t first);
/* At most `most` of the entries from `first` on are this long or longer. */
uint64_t journal_threshold(const Journal *journal, uint32_t first, uint32_t most);
