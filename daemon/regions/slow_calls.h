/* SlowCalls: joins a sampled run's single calls with its threads' timelines. It gives each slow call its samples, and
 * keeps the long calls of counted functions. The storer's thread only. Times are CLOCK_MONOTONIC unless they are a
 * KeptCall's. */
#pragma once

#include "daemon/attribute/frames.h"
#include "daemon/attribute/long_calls.h"
#include "daemon/regions/region.h"
#include "schema/model/calls.h"

enum { SLOW_CALL_NS = 1000000 }; /* a shorter call is not given samples */

typedef struct SlowCalls SlowCalls;

/* A process with hooks, as it was read in this round. */
typedef struct {
    Region *region;
    uint32_t pid;
    int64_t run_start_ns; /* by its clock */
    int64_t read_at_ns;   /* or when it ended */
} CallingProcess;

SlowCalls *slow_calls_new(Run *run, Frames *frames); /* borrows both */
void slow_calls_free(SlowCalls *slow_calls);         /* accepts NULL; the calls that wait for samples are lost */

/* A round begins with a batch. Each process is then noted, followed by what its region has told. */
void slow_calls_begin_round(SlowCalls *slow_calls, const Batch *batch);
void slow_calls_note_process(SlowCalls *slow_calls, CallingProcess process);
void slow_calls_note_stretch(SlowCalls *slow_calls, uint32_t tid, Stretch stretch, WireFunction *function);
void slow_calls_note_timed_call(SlowCalls *slow_calls, const KeptCall *call);
void slow_calls_note_lock_wait(SlowCalls *slow_calls, const KeptWait *wait);
/* As calls_keep() or calls_keep_on_timeline(), once the call's samples have come. */
void slow_calls_keep(SlowCalls *slow_calls, KeptCall call, bool is_on_timeline);
void slow_calls_finish_round(SlowCalls *slow_calls, bool is_last);
