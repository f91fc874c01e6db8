/* Tally: how often and for how long each stack was seen, since the storer last took one. Samples are not kept. */
#pragma once

#include "daemon/symbols/unwinding/address_space.h"
#include "daemon/sampling/perf/event_set.h"

/* Immutable, and shared by counted references. With no places, nothing is known of it. */
typedef struct {
    guint hash, count;
    bool is_whole;
    Place places[]; /* innermost first */
} RawStack;

RawStack *raw_stack_new(const GArray *places, bool is_whole);
RawStack *raw_stack_ref(RawStack *stack);
void raw_stack_unref(RawStack *stack); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RawStack, raw_stack_unref)

static inline bool place_is_in_kernel(Place place) { return !place.image && (int64_t)place.address < 0; }

typedef struct {
    int64_t samples, events, ns;
} Amount;

typedef struct {
    uint32_t pid, tid;
    char name[WIRE_THREAD_NAME_SIZE]; /* may be empty */
    uint32_t renamings;
} ThreadLabel;

typedef struct {
    ThreadLabel thread;
    unsigned counter; /* or COUNTER_WAITING */
    RawStack *stack;
    Amount amount;
} TallyEntry;

typedef struct {
    GHashTable *entries; /* a set of TallyEntry */
    int64_t lost_samples, on_cpu_ns;
    double scales[WIRE_MAX_COUNTERS];
} Tally;

Tally *tally_new(void);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)
void tally_add(Tally *tally, const ThreadLabel *thread, unsigned counter, RawStack *stack, Amount amount);
