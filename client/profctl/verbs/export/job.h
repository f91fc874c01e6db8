/* Export: what a format is asked to write, and the formats. Each streams its rows, and leaves checking the output for
 * errors to its caller. One that cannot be made of the run fails before it writes. */
#pragma once

#include "client/profctl/verbs/common/question.h"

enum { EXPORT_HEAP_METRICS = 4 };

typedef struct {
    Database *database; /* in a transaction, so that all is of one moment */
    FILE *output;
    int64_t run;
    const GArray *runs; /* of int64_t, instead of `run`, for a format that keeps several apart */
    TimeKind time;
    bool is_timed, is_sampled, has_calls;
    bool is_split;       /* its waiting, into blocked and preempted time */
    ChosenMetric metric; /* if the user has chosen it, the four flags above are false */
    /* For pprof, whose heap profile has them in this order: allocations, allocated_bytes, live_allocations, live_bytes.
     * All have no name if they are not to be written. */
    ChosenMetric heap[EXPORT_HEAP_METRICS];
} Export;

/* In `sql`, ?1 is the run. */
static inline sqlite3_stmt *export_query(const Export *export, const char *sql) {
    return database_query(export->database, sql, SQL_INT(export->run));
}

/* Runs it to its end, and returns the first column of its last row, or 0. */
static inline int64_t export_run(const Export *export, const char *sql) {
    return database_integer(export->database, sql, SQL_INT(export->run));
}

bool export_pprof(const Export *export, GError **error);
bool export_chrome(const Export *export, GError **error);
bool export_speedscope(const Export *export, GError **error);
bool export_folded(const Export *export, GError **error);
bool export_callgrind(const Export *export, GError **error);
bool export_lcov(const Export *export, GError **error);
bool export_llvm_sample(const Export *export, GError **error);
bool export_database(const Export *export, GError **error);
