/* Tracing: the options that put probes into unmodified programs, and the tracer process that does it. */
#pragma once

#include "client/profctl/analysis/question.h"
#include "schema/wire/trace.h"

typedef struct {
    char **patterns, **captures;
    int orders;
    FILE *answers; /* NULL unless a tracer runs */
    char key[sizeof(WireKey) + 2];
} Tracing;

static inline bool tracing_is_wanted(const Tracing *tracing) { return tracing->patterns || tracing->captures; }

/* For a command, or for `processes`, which are of WireProcessId. Returns 0, or the exit status once it has said why.
 * Without the options, this and the rest do nothing. */
int tracing_start(Tracing *tracing, const char *database_path, const char *command, const GArray *processes);
/* These two are for running processes. They return false after saying why. */
bool tracing_patch(Tracing *tracing);
bool tracing_release(Tracing *tracing);
/* Once the run is stored: has the tracer add what became of each function. */
void tracing_store(Tracing *tracing, const char *database_path, int64_t run);
void tracing_summarise(const Question *question);

void tracing_clear(Tracing *tracing);
