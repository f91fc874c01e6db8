/* Samples: where one lane's thread was seen since the storer last asked. The owner's lock guards it. */
#pragma once

#include "schema/wire/region.h"

#include <glib.h>
#include <stdbool.h>

/* A stay in one position, over one or more looks. The position is as untrusted as the region. */
typedef struct {
    uint64_t position;
    int64_t moving_ns; /* the time for which the look that found it stands */
    int64_t still_ns;  /* the time for which it then provably stayed there */
} Sample;

/* A finished stay that was long: a lower bound for the duration of one call. */
typedef struct {
    uint32_t context, tid;
    uint64_t start_ticks, end_ticks;
} Standstill;

typedef struct {
    GArray *stays, *standstills; /* each NULL until needed */
    int64_t idle_tick_ns;        /* time in which the thread probably slept, although it was seen to move */
} SampleBatch;

typedef struct {
    SampleBatch batch;
    /* The last look. */
    uint64_t position, last_ticks, looked_at_ns;
    int32_t countdown;
    Standstill stay;
    int64_t stay_ns;
} Samples;

typedef struct {
    uint64_t now_ns, now_ticks;
    int64_t period_ns; /* what the time since the last look was meant to be */
    bool is_idle_tick;
} Look;

/* Returns whether the thread has moved. */
bool samples_take(Samples *samples, WireLane *lane, const Look *look);
/* Hands over what has gathered. With `is_last`, a stay that has not finished counts too. */
SampleBatch samples_hand_over(Samples *samples, bool is_last);
void sample_batch_clear(SampleBatch *batch);
void samples_clear(Samples *samples);
