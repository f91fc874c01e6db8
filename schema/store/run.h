/* Run: one run's functions, stacks and edges in memory, with what has been added to them since they were last stored.
 * profd and importers fill one in; writer.h stores it. The run owns its parts, which last until run_free().
 * One thread at a time. */
#pragma once

#include "schema/wire/region.h"

#include <glib.h>
#include <stdbool.h>

enum { RUN_MOST_STACKS = 1 << 21, RUN_NO_EXIT_STATUS = -1 };

typedef struct {
    int64_t calls, total_ns, self_ns;
    int64_t wait_total_ns, wait_self_ns; /* the parts of those two that were spent off the cores */
    int64_t inline_shift_ns;
    bool estimated, self_estimated;
    bool sampled; /* known from samples alone, so with no count of calls */
} Totals;

/* What the parts have in common. */
typedef struct {
    int64_t id; /* 0 until stored */
    Totals unstored;
    bool is_changed;
} RunRow;

typedef struct {
    int64_t id;
    const char *build_id, *name, *path;
} RunModule;

typedef struct {
    const char *file; /* NULL if unknown */
    int line;
} SourceLine;

typedef struct {
    RunRow row;
    RunModule *module;
    uint64_t address;
    const char *name;
    SourceLine defined_at;
    int64_t max_ns;
    GArray *unstored_calls; /* of KeptCall; may be NULL */
    bool may_have_stored_calls;
} RunFunction;

typedef struct RunStack {
    RunRow row;
    struct RunStack *parent; /* NULL at the root */
    RunFunction *function;   /* NULL for [truncated] */
    bool has_hooks;
} RunStack;

typedef struct {
    RunRow row;
    RunFunction *caller, *callee; /* the caller may be NULL */
    SourceLine site;
} RunEdge;

typedef struct {
    RunStack *stack;
    int64_t start_ns, duration_ns;
    uint32_t pid, tid, lot;
    bool estimated;
} KeptCall;

/* These two are only what is unstored. */
typedef struct {
    const char *event;
    RunFunction *function;
    bool has_totals;
    int64_t self_samples, total_samples, self_events, total_events;
} SampleCounts;

typedef struct {
    RunFunction *function;
    SourceLine place;
    int64_t samples, cpu_ns;
} SampledLine;

/* What is added up for the run as a whole. */
typedef struct {
    int64_t dropped_events, uncounted_calls, overhead_ns;
    int64_t samples, lost_samples, cut_samples, on_cpu_ns, sampled_ns;
} RunSums;

typedef struct {
    int64_t id;
    WireUuid uuid;
    const char *label, *command;
    bool is_recorded; /* so its label and command replace any that are stored */
    int64_t started_at_ns, duration_ns;
    int exit_status;
    bool has_ended, is_incomplete;
    const char *sample_event, *sampling_note; /* NULL if it is not sampled, and if nothing is amiss */
    uint32_t sample_rate_hz;
    RunSums unstored;

    GHashTable *modules, *functions, *stacks, *edges, *unstored_counts, *unstored_lines;
    GPtrArray *changed_functions, *changed_stacks, *changed_edges; /* parents come before their children when new */
    GPtrArray *functions_with_calls;                               /* unstored ones */
    bool holds_calls_back;                                         /* they stay unstored for now */
    GStringChunk *texts;
} Run;

Run *run_new(const WireUuid *uuid, int64_t started_at_ns);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

const char *run_text(Run *run, const char *text); /* the run's own copy, made valid UTF-8; accepts NULL */

/* Each finds the part or adds it. */
RunModule *run_module(Run *run, const char *build_id, const char *path);
RunFunction *run_function(Run *run, RunModule *module, uint64_t address, const char *name, SourceLine defined_at);
RunStack *run_stack(Run *run, RunStack *parent, RunFunction *function);
RunEdge *run_edge(Run *run, RunFunction *caller, RunFunction *callee, SourceLine site);

void run_add_to_function(Run *run, RunFunction *function, Totals totals, int64_t max_ns);
void run_add_to_stack(Run *run, RunStack *stack, Totals totals);
void run_add_to_edge(Run *run, RunEdge *edge, Totals totals);
/* To add to. `event` must last until the run is stored, and be the same pointer each time. */
SampleCounts *run_sample_counts(Run *run, const char *event, RunFunction *function, bool has_totals);
void run_add_to_line(Run *run, RunFunction *function, SourceLine place, int64_t samples, int64_t cpu_ns);
void run_keep_call(Run *run, KeptCall call);
/* Leaves only the calls that could be among the function's slowest or in its even sample. */
void run_thin_calls(RunFunction *function);

void run_mark_stored(Run *run);

/* Sums of what a broken program claims must not overflow. */
static inline int64_t add_capped(int64_t sum, int64_t more) {
    return __builtin_add_overflow(sum, more, &sum) ? INT64_MAX : sum;
}
