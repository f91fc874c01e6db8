/* Trace: the `profctl record -p --trace` that top starts on one function, and what it has found so far.
 * The recorder is a child that ends when top does, however that happens, and takes its probes out as it goes. */
#pragma once

#include "schema/common/settings.h"
#include "schema/store/database.h"

typedef enum { TRACE_NONE, TRACE_STARTING, TRACE_RUNNING, TRACE_ENDING, TRACE_ENDED } TraceStage;

typedef struct {
    TraceStage stage;
    const char *function; /* may be NULL */
    char *problem;        /* one line; beside a running trace, it says what is left out. May be NULL. */
    guint process_count;
    int64_t run_id; /* of the recording; 0 until that is stored */
    int64_t calls;
    double calls_per_s, p50_ns, p99_ns, max_ns; /* NAN if unknown */
    double timed_share;                         /* of the calls, which the percentiles rest on */

    /* Private. */
    const Settings *settings;
    const char *module;
    char *pids;
    GPid recorder;
    int messages; /* its standard error */
    int64_t earlier_run_id, read_at_ns, calls_then;
} Trace;

Trace *trace_new(const Settings *settings); /* which it borrows */
/* Waits until the probes are out, and remarks on where the calls are stored. */
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

bool trace_is_active(const Trace *trace);
/* Only while none is active. A refusal ends the trace at once, with a `problem`. */
void trace_start(Trace *trace, Database *database, int64_t function_id);
void trace_stop(Trace *trace);    /* never waits */
void trace_dismiss(Trace *trace); /* forgets one that has ended */

/* A refresh checks the recorder before its transaction begins, so that it reads all that an ended one has stored. */
void trace_check_recorder(Trace *trace);
void trace_read(Trace *trace, Database *database);
