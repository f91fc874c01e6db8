/* TimedProcess: follows one process's threads, through its buffer if it has one and through /proc in any case. */
#pragma once

#include "daemon/sampling/batch.h"
#include "daemon/sampling/timers/timer_buffer.h"

/* What a source's processes share. */
typedef struct {
    Images *images;
    Batch *batch;
    int64_t period_ns;
    bool is_adopting; /* threads that are found now were there before, and their past is no part of the run */
    GArray *children; /* of uint32_t; the pids that have been seen, for the source to take */
    GPtrArray *gaps;  /* sentences, each once */
    uint32_t last_made_up_tid;
} TimedRun;

typedef struct TimedProcess TimedProcess;

TimedProcess *timed_process_new(TimedRun *run, uint32_t pid, bool awaits_exec);
void timed_process_free(TimedProcess *process);

void timed_process_give_buffer(TimedProcess *process, TimerBuffer *buffer); /* which it then owns */
void timed_process_drain(TimedProcess *process);
/* Reads the threads under /proc: all of them, or those whose turn it is. */
void timed_process_inspect(TimedProcess *process, bool all);
/* Returns whether the process is still worth keeping. */
bool timed_process_finish_batch(TimedProcess *process, bool is_last);
