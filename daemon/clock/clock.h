/* Clock: the rate of the TSC, first from perf counters and then refined against CLOCK_MONOTONIC_RAW.
 * One thread at a time. */
#pragma once

#include "schema/arch/ticks.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *source; /* static */
    double ticks_per_second, error_ppm;
    int64_t measured_at_ns;
} Calibration;

typedef struct Clock Clock;

Clock *clock_new(void); /* takes about 10 ms */
void clock_free(Clock *clock);

/* Call now and then: measures again when enough time has passed to do better. */
void clock_refine(Clock *clock);
double clock_ns_per_tick(const Clock *clock, WireClock unit);
char *clock_describe(const Clock *clock);
/* Of Calibration: those made since the caller last emptied this array. */
GArray *clock_unstored(Clock *clock);
