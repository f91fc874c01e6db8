#include "client/shim/probes/probe.h"

#include "client/shim/core/memory.h"
#include "client/shim/probes/patches.h"
#include "client/shim/probes/process.h"

enum {
    BUCKET_BITS = 13,
    LONGEST_PROLOGUE = 128, /* bytes before a function's own entry hook */
};

typedef enum { OF_FUNCTION, OF_CODE } RecordKind;

typedef struct Record {
    struct Record *next;
    _Atomic uintptr_t key; /* the address above the kind; 0 once forgotten */
    union {
        Probe probe;
        HookedCode code;
    };
} Record;

_Atomic bool probes_any_were_counted;

static _Atomic(Record *) buckets[1 << BUCKET_BITS];
static _Atomic bool any_are_counted_for_pause;

static uintptr_t key_of(uintptr_t address, RecordKind kind) { return address << 1 | kind; }

static _Atomic(Record *) *bucket_of(uintptr_t key) { return &buckets[hash_word(key) >> (64 - BUCKET_BITS)]; }

static Record *find_from(Record *record, uintptr_t key) {
    while (record && PEEK(record->key) != key)
        record = record->next;
    return record;
}

static Record *find(uintptr_t key) { return find_from(*bucket_of(key), key); }

/* Of two threads that add the same record, one gets the other's. */
static Record *add(Record wanted) {
    Record *record = memory_for_good(sizeof *record), *known = NULL;
    if (!record)
        return NULL;
    *record = wanted;
    record->next = *bucket_of(wanted.key);
    while (!(known = find_from(record->next, wanted.key)) &&
           !atomic_compare_exchange_weak(bucket_of(wanted.key), &record->next, record)) {
    }
    return known ? known : record;
}

Probe *probes_find(uintptr_t function) {
    Record *record = find(key_of(function, OF_FUNCTION));
    return record ? &record->probe : NULL;
}

const HookedCode *probes_find_code(uintptr_t code_start) {
    const Record *record = code_start ? find(key_of(code_start, OF_CODE)) : NULL;
    return record ? &record->code : NULL;
}

Probe *probes_find_or_add_function(uintptr_t function) {
    Record *record = find(key_of(function, OF_FUNCTION));
    return record || (record = add((Record){.key = key_of(function, OF_FUNCTION)})) ? &record->probe : NULL;
}

bool probes_add_code(uintptr_t code_start, CallKey entry, Probe *probe) {
    entry.site = 0;
    return probes_find_code(code_start) || add((Record){.key = key_of(code_start, OF_CODE), .code = {entry, probe}});
}

Probe *probes_find_or_add(uintptr_t function, CallKey key, const FrameRule *rule) {
    Probe *probe = probes_find_or_add_function(function);
    if (!probe)
        return NULL;
    /* Only unwinding finds a counted call among the callers of another. */
    if (!frame_rule_is_usable(rule))
        probe->stays_timed = true;
    /* The first hook that fires in some code is its own, unless a compiler has split that code off a function. */
    bool is_own = function == rule->code_start || key.hook - rule->code_start <= LONGEST_PROLOGUE;
    return !is_own || !rule->code_start || probes_add_code(rule->code_start, key, probe) ? probe : NULL;
}

void probes_count(Probe *probe) {
    probes_any_were_counted = true;
    any_are_counted_for_pause |= probe->is_counted_for_pause;
    atomic_compare_exchange_strong(&probe->state, &(ProbeState){PROBE_TIMED}, PROBE_COUNTED);
}

/* In this order, a thread that times a call neither lacks its exit nor finds that among the counted ones. */
void probes_time_again(Probe *probe) {
    if (probe_is_timed(probe) || probe->cannot_return || probe->has_no_exits || !patches_lock())
        return;
    probe->state = PROBE_RETURNING;
    process_forget_counted_hooks();
    probe->cannot_return = !patches_restore_exits(probe);
    probe->state = probe->cannot_return ? PROBE_COUNTED : PROBE_TIMED;
    probe->is_counted_for_pause = false;
    patches_unlock();
}

static void for_each_record(void (*act)(Record *record), Span span) {
    for (size_t i = 0; i < 1 << BUCKET_BITS; i++)
        for (Record *record = buckets[i]; record; record = record->next)
            if ((record->key >> 1) - span.start < span.end - span.start)
                act(record);
}

static void end_pause(Record *record) {
    if (record->key % 2 == OF_FUNCTION && record->probe.is_counted_for_pause)
        probes_time_again(&record->probe);
}

void probes_end_pause(void) {
    if (atomic_exchange(&any_are_counted_for_pause, false))
        for_each_record(end_pause, (Span){1, INTPTR_MAX});
}

static void show(Record *record) {
    if (record->key % 2 == OF_FUNCTION)
        record->probe.is_hidden = false;
}

void probes_show_all(void) { for_each_record(show, (Span){1, INTPTR_MAX}); }

/* The module is still there, and its destructors may yet run. */
static void forget(Record *record) {
    if (record->key % 2 == OF_FUNCTION)
        probes_time_again(&record->probe);
    if (record->key % 2 == OF_CODE || probe_is_timed(&record->probe) || record->probe.has_no_exits)
        record->key = 0;
}

void probes_forget(uintptr_t start, uintptr_t end) { for_each_record(forget, (Span){start, end}); }
