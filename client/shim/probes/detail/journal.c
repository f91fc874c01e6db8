#include "client/shim/probes/detail/journal.h"

enum { FIRST_ENTRIES = 64, MOST_ENTRIES = 1024, GROWTH = 4, PLACES = 2 * MOST_ENTRIES, DEEPEST_FRAMES = 1024 };

uint32_t journal_since(const Journal *journal, uint64_t start_ticks) {
    uint32_t first = journal->count;
    while (first && journal->entries[first - 1].end_ticks > start_ticks)
        first--;
    return first;
}

/* Moves the entries from `from` up to `end` down to `first`, merging. Returns the index after the last.
 * A place is only a guess that is checked, so none is ever cleared, and a collision just leaves two equal entries. */
static uint32_t merge(Journal *journal, uint32_t first, uint32_t from, uint32_t end) {
    JournalEntry *entries = journal->entries;
    uint32_t next = first, mask = 2 * journal->capacity - 1;
    for (; from < end; from++) {
        JournalEntry entry = entries[from];
        uint16_t *place = &journal->places[hash_word(entry.key) >> 48 & mask];
        JournalEntry *equal = &entries[*place];
        if (*place >= first && *place < next && equal->key == entry.key) {
            equal->count += entry.count;
            equal->ticks += entry.ticks;
            equal->end_ticks = entry.end_ticks > equal->end_ticks ? entry.end_ticks : equal->end_ticks;
        } else {
            *place = (uint16_t)next;
            entries[next++] = entry;
        }
    }
    return next;
}

/* While entries move the journal counts as lost, in case a signal handler jumps out of the hook. */
typedef struct {
    uint32_t count;
    uint64_t lost_until_ticks;
} Move;

static Move begin_move(Lane *lane, uint32_t first) {
    Journal *journal = &lane->journal;
    Move move = {journal->count, journal->lost_until_ticks};
    journal->lost_until_ticks = lane->last_ticks;
    journal->count = first;
    signal_fence();
    return move;
}

static void end_move(Journal *journal, Move move) {
    signal_fence();
    journal->count = move.count;
    journal->lost_until_ticks = move.lost_until_ticks;
}

void journal_merge(Lane *lane, uint32_t first) {
    Move move = begin_move(lane, first);
    move.count = merge(&lane->journal, first, first, move.count);
    end_move(&lane->journal, move);
}

static uint64_t threshold(const JournalEntry *entries, uint32_t count, uint32_t most) {
    uint16_t by_length[64] = {0};
    for (uint32_t i = 0; i < count; i++)
        by_length[63 - __builtin_clzll(entries[i].ticks | 1)]++;
    for (uint32_t bits = 63, longer = 0; bits-- > 0;)
        if ((longer += by_length[bits]) > most)
            return UINT64_C(2) << bits;
    return 0;
}

uint64_t journal_threshold(const Journal *journal, uint32_t first, uint32_t most) {
    return journal->count - first > most ? threshold(journal->entries + first, journal->count - first, most) : 0;
}

static void forget_shortest(Journal *journal, Move *move) {
    uint64_t least = threshold(journal->entries, move->count, MOST_ENTRIES / 2);
    uint32_t kept = 0;
    for (const JournalEntry *entry = journal->entries; entry < journal->entries + move->count; entry++)
        if (entry->ticks >= least)
            journal->entries[kept++] = *entry;
        else if (entry->end_ticks > move->lost_until_ticks)
            move->lost_until_ticks = entry->end_ticks;
    move->count = kept;
}

static bool divides(const Frame *frame) { return !frame->was_resumed; }

/* What came before the outermost call is of use only to the holder of a lock, so it is merged like the rest. */
static void compact(Lane *lane) {
    Journal *journal = &lane->journal;
    Move move = begin_move(lane, 0);
    bool is_deep = lane->top - lane->frames > DEEPEST_FRAMES;
    uint32_t next = 0, from = 0;
    for (const Frame *frame = is_deep ? lane->top - DEEPEST_FRAMES : lane->frames + 1; frame <= lane->top; frame++) {
        if (!divides(frame))
            continue;
        uint32_t end = from;
        while (end < move.count && journal->entries[end].end_ticks <= frame->start_ticks)
            end++;
        if (is_deep && frame->start_ticks > move.lost_until_ticks)
            move.lost_until_ticks = frame->start_ticks;
        if (!is_deep)
            next = merge(journal, next, from, end);
        is_deep = false;
        from = end;
    }
    if (is_deep)
        move.lost_until_ticks = lane->last_ticks;
    move.count = is_deep ? 0 : merge(journal, next, from, move.count);
    if (move.count > MOST_ENTRIES * 3 / 4)
        forget_shortest(journal, &move);
    end_move(journal, move);
}

static void grow(Lane *lane) {
    Journal *journal = &lane->journal;
    uint32_t capacity = journal->capacity ? journal->capacity * GROWTH : FIRST_ENTRIES;
    Setup setup = lane_setup_begin(lane);
    JournalEntry *entries = arena_allocate(&lane->arena, capacity * (sizeof *entries + 2 * sizeof *journal->places));
    if (entries) {
        for (uint32_t i = 0; i < journal->count; i++)
            entries[i] = journal->entries[i];
        journal->entries = entries;
        journal->places = (uint16_t *)(entries + capacity);
        journal->capacity = capacity;
    }
    lane_setup_end(lane, setup);
}

void journal_make_room(Lane *lane) {
    Journal *journal = &lane->journal;
    if (journal->capacity)
        compact(lane);
    if (journal->capacity < MOST_ENTRIES && 4 * journal->count >= journal->capacity)
        grow(lane);
    if (journal->count == journal->capacity)
        journal->lost_until_ticks = lane->last_ticks;
}
