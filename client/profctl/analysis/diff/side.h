/* Side: the runs that one half of a comparison stands for, read from a database. */
#pragma once

#include "client/profctl/analysis/diff/profile.h"
#include "client/profctl/analysis/metric.h"

typedef struct {
    int64_t id;
    const char *host, *filters; /* interned; the filters are NULL if there were none */
    ChosenMetric metric;        /* the named one, or else what stands in for time in an import; may have no name */
    int exit_status;            /* 0 if unknown */
    double sample_ns, overhead_ns;
    double seconds;           /* in which it was recorded */
    bool has_unsplit_waiting; /* so that its blocked time may have preemption in it */
    bool has_gap;             /* in what the metric is made of */
    bool is_left_out;         /* of all means, since it lies far from the others */
    bool is_timed, has_hooks, was_paused, is_incomplete, is_running, is_imported;
} SideRun;

typedef struct {
    Database *database;  /* borrowed */
    GArray *runs;        /* of SideRun: those that know the metric */
    unsigned unfit_runs; /* the others */
    GPtrArray *profiles; /* one for each of `runs`, once they are loaded */
    const char *name;    /* borrowed; if it is set, it is told in place of the runs' ids */
    bool is_per_second;  /* as a window is; diff_load() then makes the other side so too */
} Side;

/* The runs that origin_list_runs() gives. Fails if none of them knows the metric. */
bool side_find(Side *side, Database *database, const char *text, Metric metric, ComparedTime time, GError **error);
/* Whether the latest of those was imported from a file that has only counts. */
bool side_has_only_counts(Database *database, const char *text);
const ChosenMetric *side_metric(const Side *side, Metric metric); /* NULL for nanoseconds and calls */
unsigned side_count_kept(const Side *side);                       /* its runs that are not left out */
bool sides_check_durations(const Side sides[2], GError **error);  /* that all can be made per second */
void side_clear(Side *side);
