/* The two clocks that a region can count in. */
#pragma once

#include "schema/arch/machine.h"
#include "schema/wire/region.h"

#include <time.h>

/* Lists "tsc" for as long as the kernel finds it steady and equal on all cores. */
#define WIRE_CLOCKSOURCES_PATH "/sys/devices/system/clocksource/clocksource0/available_clocksource"

static inline uint64_t wire_clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t wire_ticks(WireClock clock) {
    return __builtin_expect(clock == WIRE_CLOCK_TSC, 1) ? machine_ticks() : wire_clock_ns(CLOCK_MONOTONIC_RAW);
}

/* Roughly, for thresholds: the shim does not know the TSC's rate. */
static inline uint64_t wire_ticks_in(WireClock clock, uint64_t ns) {
    enum { USUAL_TSC_TICKS_PER_NS = 3 };
    return clock == WIRE_CLOCK_TSC ? ns * USUAL_TSC_TICKS_PER_NS : ns;
}
