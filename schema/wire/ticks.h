/* The two clocks that a region can count in. The TSC is x86-64's. */
#pragma once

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
    return __builtin_expect(clock == WIRE_CLOCK_TSC, 1) ? __builtin_ia32_rdtsc() : wire_clock_ns(CLOCK_MONOTONIC_RAW);
}
