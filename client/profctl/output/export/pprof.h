/* pprof's format, gzipped. */
#pragma once

#include "schema/common/error.h"

#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>

/* What a stack may have. pprof at first shows the last that the profile has, unless it names another. */
typedef enum {
    PPROF_CALLS,
    PPROF_CPU,
    PPROF_WAIT,
    PPROF_BLOCKED,
    PPROF_PREEMPTED,
    PPROF_WALL,
    PPROF_AMOUNT,
    PPROF_ALLOC_OBJECTS,
    PPROF_ALLOC_SPACE,
    PPROF_INUSE_OBJECTS,
    PPROF_INUSE_SPACE,
    PPROF_VALUES,
} PprofValue;

typedef struct {
    bool has[PPROF_VALUES];
    bool names_first;
    PprofValue first;
    const char *amount_name; /* may be NULL */
    bool amount_is_bytes;
    int64_t started_at_ns, duration_ns;
} PprofHead;

typedef struct Pprof Pprof;
Pprof *pprof_begin(FILE *output, const PprofHead *head, GError **error);
void pprof_add_frame(Pprof *pprof, sqlite3_stmt *row); /* id, name, file, line */
/* The outermost frame comes first. */
void pprof_add_stack(Pprof *pprof, const int64_t *frames, size_t depth, const int64_t values[PPROF_VALUES]);
bool pprof_end(Pprof *pprof, GError **error); /* and frees it */
