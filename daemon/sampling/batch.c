#include "daemon/sampling/batch.h"

enum { MOST_ENTRIES = 1 << 18 /* which only a storer that is held up lets it reach */ };

RawStack *raw_stack_new(const GArray *places, bool is_whole) {
    guint count = places ? places->len : 0;
    RawStack *stack = g_atomic_rc_box_alloc(sizeof *stack + count * sizeof(Place));
    uint64_t hash = is_whole;
    for (guint i = 0; i < count; i++) {
        stack->places[i] = g_array_index(places, Place, i);
        hash = (hash ^ stack->places[i].address) * UINT64_C(0x9e3779b97f4a7c15);
    }
    stack->hash = (guint)(hash >> 32);
    stack->count = count;
    stack->is_whole = is_whole;
    return stack;
}

RawStack *raw_stack_ref(RawStack *stack) { return g_atomic_rc_box_acquire(stack); }

void raw_stack_unref(RawStack *stack) {
    if (stack)
        g_atomic_rc_box_release(stack);
}

static guint hash_entry(const void *key) {
    const TallyEntry *entry = key;
    return entry->stack->hash + entry->thread.tid * 31 + entry->counter;
}

static gboolean same_entry(const void *one, const void *other) {
    const TallyEntry *a = one, *b = other;
    return a->thread.pid == b->thread.pid && a->thread.tid == b->thread.tid && a->counter == b->counter &&
           a->stack->count == b->stack->count && a->stack->is_whole == b->stack->is_whole &&
           memcmp(a->stack->places, b->stack->places, a->stack->count * sizeof(Place)) == 0;
}

static void free_entry(void *entry) {
    raw_stack_unref(((TallyEntry *)entry)->stack);
    g_free(entry);
}

Tally *tally_new(void) {
    Tally *tally = g_new0(Tally, 1);
    tally->entries = g_hash_table_new_full(hash_entry, same_entry, free_entry, NULL);
    return tally;
}

void tally_free(Tally *tally) {
    g_hash_table_unref(tally->entries);
    g_free(tally);
}

void tally_add(Tally *tally, const ThreadLabel *thread, unsigned counter, RawStack *stack, Amount amount) {
    TallyEntry wanted = {.thread = *thread, .counter = counter, .stack = stack};
    TallyEntry *entry = g_hash_table_lookup(tally->entries, &wanted);
    if (!entry && g_hash_table_size(tally->entries) >= MOST_ENTRIES) {
        tally->lost_samples += amount.samples;
        return;
    }
    if (!entry) {
        raw_stack_ref(stack);
        g_hash_table_add(tally->entries, entry = g_memdup2(&wanted, sizeof wanted));
    }
    entry->thread = *thread;
    entry->amount.samples += amount.samples;
    entry->amount.events += amount.events;
    entry->amount.ns += amount.ns;
}
