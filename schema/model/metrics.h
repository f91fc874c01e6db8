/* Metrics: whatever a run measures by stack other than time, such as bytes allocated or page faults.
 * Each has a unit and a rule for adding up. Every amount has a variance, which is 0 if the amount is exact.
 * The run owns all that these functions return. */
#pragma once

#include "schema/model/run.h"

typedef enum {
    METRIC_SUM,   /* adds over time, processes and runs */
    METRIC_LEVEL, /* arrives as signed changes, and has a value at each moment; adds over processes and runs */
    METRIC_PEAK,  /* over processes and runs it is the largest, never the sum */
} MetricRule;

/* A chain of calls with their sites, in which a function stands only where it first appears. */
typedef struct MetricCall {
    const struct MetricCall *parent;
    RunFunction *caller, *callee; /* the caller may be NULL */
    SourceLine site;
} MetricCall;

typedef struct {
    RunStack *stack;
    SourceLine place; /* in the stack's last function */
    int64_t amount;
    double variance;
    /* The rest may be left out. */
    const MetricCall *calls; /* from metrics_entry(); without them the edges have no call sites */
    RunFunction *host;       /* for a sum: has the self amount of the last function, which was inlined into it */
    SourceLine host_place;   /* where in the host that is; its file must be from run_text() */
    int64_t samples;         /* that the amount rests on */
} MetricEntry;

typedef struct RunMetric {
    int64_t id; /* 0 until stored */
    const char *name, *unit;
    MetricRule rule;
    const char *event;          /* the event or sample type that it counts, as that was named; else NULL */
    bool is_default;            /* it stands in for time in a run that has none */
    bool lacks_callers;         /* only the last function of each stack is known */
    GHashTable *unstored;       /* a set of MetricEntry */
    GHashTable *unstored_peaks; /* a set of MetricPeak */
} RunMetric;

typedef struct {
    int64_t process_key;
    GArray *entries; /* of MetricEntry */
    bool is_final;
} MetricPeak;

struct Metrics {
    GPtrArray *all;             /* of RunMetric, in the order of their declaration */
    GHashTable *calls;          /* a set of MetricCall */
    GHashTable *calls_by_stack; /* those without sites */
};

Metrics *metrics_new(void);
void metrics_free(Metrics *metrics);

/* Finds the metric of that name, or adds it. */
RunMetric *metrics_declare(Run *run, const char *name, const char *unit, MetricRule rule);
/* The same for an event, whose metric has _ where its name has -. */
RunMetric *metrics_declare_event(Run *run, const char *event, const char *unit);

typedef struct {
    RunFunction *function;
    SourceLine line; /* where it is: for a caller, at the call */
} MetricFrame;

/* An entry of no amount for one frame or more, outermost first, which can be kept and used for every metric. A stack
 * that is not whole hangs beneath [truncated]. One that only metrics use stays out of the lists of time. */
MetricEntry metrics_entry(Run *run, const MetricFrame *frames, size_t count, bool is_whole);

/* For a sum or a level. A level's amount and variance may be negative. */
void metrics_add(Run *run, RunMetric *metric, MetricEntry entry);
/* Replaces what this process held at its peak. The key must be the same after a restart of the daemon. `is_final` says
 * that the process has ended, after which it takes no room. */
void metrics_set_peak(Run *run, RunMetric *metric, int64_t process_key, const MetricEntry *entries, size_t count,
                      bool is_final);

GPtrArray *metrics_unstored(const RunMetric *metric); /* its entries; the caller owns the array */

const char *metrics_rule_name(MetricRule rule);
MetricRule metrics_rule_of_name(const char *name);
void metrics_mark_stored(Metrics *metrics);
