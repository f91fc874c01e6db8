/* Timeline: where one thread was, in the order of time. It is plain data, which a test can write down.
 * All times are CLOCK_MONOTONIC. */
#pragma once

#include "schema/model/run.h"

/* A sampled stack, outermost first. Immutable, and shared by counted references. */
typedef struct {
    guint count;
    bool is_whole; /* so a function that it lacks was not being called */
    RunFunction *functions[];
} Chain;

Chain *chain_new(RunFunction *const *functions, guint count, bool is_whole);
Chain *chain_ref(Chain *chain);
void chain_unref(Chain *chain);

/* Functions go by name, since a static function in a header has a row for each file that includes it. */
static inline bool same_name(const RunFunction *one, const RunFunction *other) {
    return one && other && one->name == other->name;
}

/* The index of the function's first frame from `from` on; `count` if it has none. */
guint chain_find(const Chain *chain, const RunFunction *function, guint from);

/* A sample, which starts and ends at the same time, or a wait or a part of one. */
typedef struct {
    int64_t start_ns, end_ns;
    int64_t ns; /* that it stands for */
    WireState state;
    uint32_t count; /* of samples or waits; 0 for the rest of a wait */
    Chain *chain;
} Moment;

GArray *timeline_new(void); /* of Moment */
/* Takes over the reference to the chain. */
void timeline_append(GArray *timeline, Moment moment);
/* Joins the older moments in pairs until no more than `most` are left, so that a call of any length has samples. */
void timeline_thin(GArray *timeline, guint most);

static inline const Moment *timeline_at(const GArray *timeline, guint index) {
    return &g_array_index(timeline, Moment, index);
}

guint timeline_first_ending_after(const GArray *timeline, int64_t ns); /* its length if there is none */
int64_t moment_ns_within(const Moment *moment, int64_t start_ns, int64_t end_ns);
