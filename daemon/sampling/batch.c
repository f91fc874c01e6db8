#include "daemon/sampling/batch.h"

enum { MOST_ENTRIES = 1 << 18 /* which only a storer that is held up lets it reach */ };
enum { MOST_MOMENTS = 1 << 18, SHORT_WAIT_NS = 1000000 };

/* A stack has one reference for each stretch of places in one image. */
static void for_each_image(const RawStack *stack, void (*act)(const Image *)) {
    for (guint i = 0; i < stack->count; i++)
        if (i + 1 == stack->count || stack->places[i].image != stack->places[i + 1].image)
            act(stack->places[i].image);
}

static void clear_stack(void *stack) { for_each_image(stack, image_unref); }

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
    for_each_image(stack, image_ref);
    return stack;
}

RawStack *raw_stack_ref(RawStack *stack) { return stack ? g_atomic_rc_box_acquire(stack) : NULL; }

void raw_stack_unref(RawStack *stack) {
    if (stack)
        g_atomic_rc_box_release_full(stack, clear_stack);
}

static guint hash_entry(const void *key) {
    const BatchEntry *entry = key;
    return (entry->stack ? entry->stack->hash : 0) + (entry->next_stack ? entry->next_stack->hash * 7 : 0) +
           entry->thread.tid * 31 + entry->seen + entry->counter * 5;
}

static bool same_stack(const RawStack *a, const RawStack *b) {
    return a == b || (a && b && a->count == b->count && a->is_whole == b->is_whole &&
                      memcmp(a->places, b->places, a->count * sizeof(Place)) == 0);
}

static gboolean same_entry(const void *one, const void *other) {
    const BatchEntry *a = one, *b = other;
    return a->thread.pid == b->thread.pid && a->thread.tid == b->thread.tid && a->seen == b->seen &&
           a->counter == b->counter && a->is_withheld == b->is_withheld && same_stack(a->stack, b->stack) &&
           same_stack(a->next_stack, b->next_stack);
}

static void free_entry(void *entry) {
    raw_stack_unref(((BatchEntry *)entry)->stack);
    raw_stack_unref(((BatchEntry *)entry)->next_stack);
    g_free(entry);
}

static void clear_moment(void *moment) {
    raw_stack_unref(((BatchMoment *)moment)->stack);
    raw_stack_unref(((BatchMoment *)moment)->next_stack);
}

static void clear_command(void *command) { g_clear_pointer(&((BatchCommand *)command)->line, g_ref_string_release); }

Batch *batch_new(void) {
    Batch *batch = g_new0(Batch, 1);
    batch->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    batch->entries = g_hash_table_new_full(hash_entry, same_entry, free_entry, NULL);
    batch->moments = g_array_new(FALSE, FALSE, sizeof(BatchMoment));
    g_array_set_clear_func(batch->moments, clear_moment);
    batch->commands = g_array_new(FALSE, FALSE, sizeof(BatchCommand));
    g_array_set_clear_func(batch->commands, clear_command);
    for (size_t i = 0; i < WIRE_MAX_COUNTERS; i++)
        batch->scales[i] = 1;
    return batch;
}

void batch_free(Batch *batch) {
    if (!batch)
        return;
    g_hash_table_unref(batch->threads);
    g_hash_table_unref(batch->entries);
    g_array_unref(batch->moments);
    g_array_unref(batch->commands);
    g_free(batch);
}

BatchThread *batch_thread(Batch *batch, const ThreadLabel *label) {
    BatchThread *thread = g_hash_table_lookup(batch->threads, GUINT_TO_POINTER(label->tid));
    if (!thread)
        g_hash_table_insert(batch->threads, GUINT_TO_POINTER(label->tid), thread = g_new0(BatchThread, 1));
    thread->thread = *label;
    return thread;
}

void batch_add(Batch *batch, const BatchEntry *entry) {
    BatchEntry *known = g_hash_table_lookup(batch->entries, entry);
    if (known) {
        known->amount.samples += entry->amount.samples;
        known->amount.events += entry->amount.events;
        known->amount.ns += entry->amount.ns;
        state_times_add(&known->times, entry->times);
    } else if (g_hash_table_size(batch->entries) >= MOST_ENTRIES && !state_times_sum(entry->times)) {
        batch->lost_samples += entry->amount.samples;
    } else {
        raw_stack_ref(entry->stack);
        raw_stack_ref(entry->next_stack);
        g_hash_table_add(batch->entries, g_memdup2(entry, sizeof *entry));
    }
}

void batch_add_moment(Batch *batch, BatchMoment moment) {
    bool is_short_wait = moment.state != WIRE_RUNNING && moment.ns < SHORT_WAIT_NS;
    if (batch->moments->len >= (is_short_wait ? MOST_MOMENTS / 4 : MOST_MOMENTS))
        return;
    raw_stack_ref(moment.stack);
    raw_stack_ref(moment.next_stack);
    g_array_append_val(batch->moments, moment);
}

void batch_add_command(Batch *batch, BatchCommand command) {
    if (command.line)
        g_ref_string_acquire(command.line);
    g_array_append_val(batch->commands, command);
}

void batch_move(Batch *from, Batch *to, BatchFilter *chooses, void *data) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, from->threads);
    for (const BatchThread *thread; g_hash_table_iter_next(&all, NULL, (void **)&thread);)
        if (!chooses || chooses(&thread->thread, data)) {
            bool is_known = g_hash_table_contains(to->threads, GUINT_TO_POINTER(thread->thread.tid));
            BatchThread *moved = is_known ? g_hash_table_lookup(to->threads, GUINT_TO_POINTER(thread->thread.tid))
                                          : batch_thread(to, &thread->thread);
            state_times_add(&moved->times, thread->times);
            moved->has_ended |= thread->has_ended;
            g_hash_table_iter_remove(&all);
        }
    g_hash_table_iter_init(&all, from->entries);
    for (const BatchEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);)
        if (!g_hash_table_contains(from->threads, GUINT_TO_POINTER(entry->thread.tid))) {
            batch_add(to, entry);
            g_hash_table_iter_remove(&all);
        }
}
