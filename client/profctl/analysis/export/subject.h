/* ExportSubject: the run, sum or window that is exported, and which of its figures. */
#pragma once

#include "client/profctl/analysis/metric.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/times.h"

enum { EXPORT_HEAP_METRICS = 4 };

typedef struct {
    Database *database; /* in a transaction, so that all is of one moment */
    int64_t run;
    int64_t started_at_ns, duration_ns;
    const char *title_json; /* the command that may be shared, or else the label; lasts as long as the program */
    TimeKind time;
    bool is_timed, is_sampled, has_calls;
    bool is_split;       /* its waiting, into blocked and preempted time */
    ChosenMetric metric; /* if the user has chosen it, the four flags above are false */
    /* allocations, allocated_bytes, live_allocations and live_bytes. All have no name if they are not wanted. */
    ChosenMetric heap[EXPORT_HEAP_METRICS];
} ExportSubject;

/* Begins the transaction, and chooses wall time. Call sharing_choose() first. */
bool export_subject_open(ExportSubject *subject, Database *database, const RunChoice *choice, GError **error);
/* A NULL name is the run's default. `with_heap` adds the heap's four: beside the times, or alone if one was named. */
bool export_subject_choose_metric(ExportSubject *subject, const char *name, bool with_heap, GError **error);
bool export_subject_choose_time(ExportSubject *subject, TimeKind time, GError **error);

bool export_subject_has_stacks(const ExportSubject *subject); /* with calls or times */
bool export_subject_has_estimated_times(const ExportSubject *subject);
bool export_subject_has_counted_functions(const ExportSubject *subject);

/* Sets an error of the form "run 3 has no WHAT; ADVICE", unless the database has one, and is false. */
bool export_subject_lacks(const ExportSubject *subject, const char *what, const char *advice, GError **error);

/* For a statement whose only parameter is :run. */
sqlite3_stmt *export_subject_query(const ExportSubject *subject, const char *sql);
int64_t export_subject_integer(const ExportSubject *subject, const char *sql);
