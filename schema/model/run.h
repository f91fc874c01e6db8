/* Run: one run's functions, stacks and edges in memory, with what has been added to them since they were last stored.
 * profd and importers fill one in; writer.h stores it. The run owns its parts, which last until run_free().
 * One thread at a time. */
#pragma once

#include "schema/wire/event.h"
#include "schema/wire/rules.h"

#include <glib.h>
#include <stdbool.h>

enum { RUN_MOST_STACKS = 1 << 21, RUN_NO_EXIT_STATUS = -1 };

#define RUN_REGIONS "[region]" /* the module that regions are functions of */
#define RUN_OTHER_LOCKS "[other locks]"
#define RUN_HEAP_RECORDING "[heap recording]" /* the time that --heap costs */
/* Stand in a stack for time that no sample saw. */
#define RUN_WITHHELD "[kernel, not sampled]"
#define RUN_NOT_SAMPLED "[not sampled]"
#define RUN_UNKNOWN_WAIT "[waiting, stack unknown]"

typedef struct {
    int64_t calls, total_ns, self_ns;
    int64_t wait_total_ns, wait_self_ns;           /* the parts of those two that were spent off the cores */
    int64_t preempted_total_ns, preempted_self_ns; /* the parts of those that were spent waiting for a core */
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
    bool has_probes; /* some have fired in it */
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
    const char *symbol; /* NULL if that is its name */
    SourceLine defined_at;
    const char *unit; /* the file that was compiled, if it is defined in another; else NULL */
    int64_t max_ns;
    GArray *unstored_calls;       /* of KeptCall; may be NULL */
    GArray *unstored_buckets;     /* of Bucket; may be NULL */
    GPtrArray *stackless_callers; /* those that have called it from stacks that are unknown; may be NULL */
    bool may_have_stored_calls, is_region;
    bool is_counted;    /* some of its calls were not timed, so only samples can tell its time */
    bool is_named;      /* by a rule without wildcards */
    bool has_run_under; /* a function that the rules choose with all that it calls */
    uint8_t actions;    /* a bit for the WireRuleAction of each rule that it matches */
} RunFunction;

typedef struct RunStack {
    RunRow row;
    struct RunStack *parent;  /* NULL at the root */
    RunFunction *function;    /* NULL for [truncated] */
    struct RunStack *plain;   /* the one that samples go to, of all that differ only in their regions; may be NULL */
    int64_t edge_id, host_id; /* as stored; see schema/store/figures.h */
    bool may_get_host;        /* no stored interval has self time of it */
    bool is_repeat;           /* its function stands further out in it too */
    bool has_hooks, has_regions;
    bool lacks_calls;      /* some counted calls may have been its own */
    bool has_only_metrics; /* so that no list of time shows it */
} RunStack;

typedef struct {
    RunRow row;
    RunFunction *caller, *callee; /* the caller may be NULL */
    SourceLine site;
} RunEdge;

typedef struct {
    RunRow row; /* of its outermost functions, but with all its calls */
    uint32_t pid, tid;
    const char *name;
    uint32_t rank_plus_one;
    uint32_t renamings; /* that samples have shown, which come in no order */
    bool is_first, is_partial;
} RunThread;

typedef struct {
    WireRuleAction action;
    const char *pattern;
    bool has_matched;
} RunRule;

typedef struct {
    const char *missing, *cause;
    int64_t start_ns, end_ns;
} RunGap;

typedef enum { SHARE_OF_FUNCTION, SHARE_OF_STACK, SHARE_OF_EDGE } ShareSubject;

/* These three are only what is unstored. */
typedef struct {
    const RunThread *thread;
    const RunRow *row;
    ShareSubject subject;
    int64_t calls, total_ns, self_ns;
} Share;

typedef struct {
    RunFunction *function;
    int64_t self_samples, total_samples, self_events, total_events;
} SampleCounts;

typedef struct {
    RunFunction *function;
    SourceLine place;
    int64_t samples, cpu_ns;           /* in the code of the line itself, whichever function has that as self time */
    int64_t self_samples, self_cpu_ns; /* in the function's self time, with the calls that were inlined at the line */
    int64_t inlined_cpu_ns;            /* likewise, but in the self time of others that the function was inlined into */
} SampledLine;

/* What is added up for the run as a whole. */
typedef struct {
    int64_t dropped_events, dropped_calls, uncounted_calls, overhead_ns;
    int64_t samples, lost_samples, cut_samples, on_cpu_ns, sampled_ns;
} RunSums;

typedef struct Commands Commands;
typedef struct Measures Measures;
typedef struct Metrics Metrics;
typedef struct RunRss RunRss;

typedef struct {
    const char *event, *note; /* NULL if it is not sampled, and if nothing is amiss */
    uint32_t rate_hz;
} RunSampling;

typedef struct {
    const char *format, *note; /* NULL if it was recorded */
    double clock_rate;         /* that turned cycles or counts into time; else 0 */
} RunImport;

typedef struct {
    GPtrArray *functions, *stacks, *edges, *threads, *commands; /* parents come before their children when new */
} RunChanges;

/* For calls.h. */
typedef struct {
    GPtrArray *functions;      /* that have unstored ones */
    bool are_held_back;        /* they stay unstored for now */
    GArray *unstored_timeline; /* of KeptCall; may be NULL */
    int64_t timeline_calls;
} RunKeptCalls;

/* For rules.h. */
typedef struct {
    GArray *list;    /* of RunRule */
    uint8_t actions; /* as a function's, for all of them */
    bool have_changed;
} RunRules;

/* For threads.h. */
typedef struct {
    GHashTable *all, *unstored_shares;
    int64_t stored_shares;
} RunThreads;

/* What the daemon knows of the run's machine code. */
typedef struct {
    GHashTable *hooked;      /* for hooked_code.h; may be NULL */
    struct CodeCache *cache; /* NULL unless it counts blocks */
    void (*free_cache)(struct CodeCache *cache);
    struct Frames *frames; /* may be NULL */
    void (*free_frames)(struct Frames *frames);
    int64_t traced_steps;
} RunCode;

typedef struct {
    int64_t id;
    WireUuid uuid;
    const char *label, *command;
    const char *tags; /* as in tags.h; may be NULL */
    bool is_watched;  /* a stretch of a watch, whose name is its label */
    bool is_recorded; /* so its label, command and tags replace any that are stored */
    int64_t started_at_ns, duration_ns;
    int64_t kernel_cpu_ns; /* the kernel's own count of a recorded command's CPU time; 0 if unknown */
    int exit_status;
    bool has_ended, is_incomplete, is_untimed, was_paused;
    RunSampling sampling;
    RunImport import;
    RunSums unstored;
    GArray *unstored_gaps; /* of RunGap */

    GHashTable *modules, *functions, *stacks, *edges, *unstored_counts, *unstored_lines;
    RunChanges changed;
    bool has_new_stackless_callers;
    RunThreads threads;
    Commands *commands;
    RunRules rules;
    RunKeptCalls kept;
    GPtrArray *functions_with_buckets; /* unstored ones */
    Measures *measures;
    Metrics *metrics;
    RunCode code;
    RunRss *rss;
    GByteArray *pending; /* see schema/store/pending.h */
    GStringChunk *texts;
} Run;

Run *run_new(const WireUuid *uuid, int64_t started_at_ns);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

const char *run_text(Run *run, const char *text); /* the run's own copy, made valid UTF-8; accepts NULL */

/* Each finds the part or adds it. */
RunModule *run_module(Run *run, const char *build_id, const char *path);
RunFunction *run_function(Run *run, RunModule *module, uint64_t address, const char *name, SourceLine defined_at);
void run_set_symbol(Run *run, RunFunction *function, const char *symbol); /* before it is first stored; accepts NULL */
void run_set_unit(Run *run, RunFunction *function, const char *unit);     /* likewise */
RunEdge *run_edge(Run *run, RunFunction *caller, RunFunction *callee, SourceLine site);

/* Each also adds to the share of `thread`, unless that is NULL. */
void run_add_to_function(Run *run, RunThread *thread, RunFunction *function, Totals totals, int64_t max_ns);
void run_add_to_stack(Run *run, RunThread *thread, RunStack *stack, Totals totals);
void run_add_to_edge(Run *run, RunThread *thread, RunEdge *edge, Totals totals);
/* For calls that the function and the edge have, but no stack. */
void run_add_calls_without_stack(Run *run, RunThread *thread, const RunEdge *edge, int64_t calls);
SampleCounts *run_sample_counts(Run *run, RunFunction *function); /* of the event that measures time; to add to */
SampledLine *run_sampled_line(Run *run, RunFunction *function, SourceLine place); /* to add to */
/* Of the time that the stack and its callers have, says how much was spent off the cores. */
void run_mark_waiting(Run *run, RunThread *thread, RunStack *stack, int64_t blocked_ns, int64_t preempted_ns,
                      bool is_self_time);
void run_drop_calls(Run *run, int64_t calls); /* from a timeline */

/* A sample shows no region, so it cannot tell a function's own time from that of its regions. */
static inline bool run_is_hidden_from_samples(const RunStack *stack) {
    return stack->has_regions || (stack->function && stack->function->is_region);
}

/* For the source modules that keep a run's other parts. */
guint run_hash(uint64_t one, uint64_t other);
void *run_find_or_copy(GHashTable *set, const void *wanted, size_t size);
RunStack *run_find_or_add_stack(Run *run, RunStack wanted); /* others use stacks.h */
void run_mark_changed(GPtrArray *changed, RunRow *row);

void run_mark_stored(Run *run);

/* Sums of what a broken program claims must not overflow. */
static inline int64_t add_capped(int64_t sum, int64_t more) {
    return __builtin_add_overflow(sum, more, &sum) ? INT64_MAX : sum;
}
