#include "daemon/clock/clock.h"

#include "daemon/clock/perf_rate.h"

#include <math.h>
#include <string.h>

#define RAW "CLOCK_MONOTONIC_RAW"

enum { READING_ATTEMPTS = 16, FIRST_SPAN_US = 8000, SPAN_GROWTH = 8, JUMP_PPM = 500 };

/* Both clocks at one moment, to within `doubt_ticks`. */
typedef struct {
    uint64_t ticks, ns, doubt_ticks;
} Reading;

struct Clock {
    Calibration current;
    const char *refined_source;
    char *shortfall; /* why the best method is not in use, or NULL */
    bool uses_tsc;
    Reading origin;
    uint64_t next_span_ns;
    GArray *unstored;
};

static Reading read_clocks(void) {
    Reading best = {.doubt_ticks = UINT64_MAX};
    for (int attempt = 0; attempt < READING_ATTEMPTS; attempt++) {
        uint64_t before = wire_ticks(WIRE_CLOCK_TSC), ns = wire_clock_ns(CLOCK_MONOTONIC_RAW);
        uint64_t doubt = (wire_ticks(WIRE_CLOCK_TSC) - before) / 2;
        if (doubt < best.doubt_ticks)
            best = (Reading){.ticks = before + doubt, .ns = ns, .doubt_ticks = doubt};
    }
    return best;
}

static void record(Clock *clock, Calibration calibration) {
    calibration.measured_at_ns = (int64_t)wire_clock_ns(CLOCK_REALTIME);
    g_array_append_val(clock->unstored, calibration);
}

static Calibration measure_since_origin(Clock *clock) {
    Reading now = read_clocks();
    double ticks = (double)now.ticks - (double)clock->origin.ticks, ns = (double)(now.ns - clock->origin.ns);
    clock->next_span_ns = (now.ns - clock->origin.ns) * SPAN_GROWTH;
    return (Calibration){.source = clock->refined_source,
                         .ticks_per_second = 1e9 * ticks / ns,
                         .error_ppm = 1e6 * (double)(now.doubt_ticks + clock->origin.doubt_ticks) / fabs(ticks)};
}

static bool tsc_is_usable(void) {
    g_autofree char *sources = NULL;
    return g_file_get_contents(WIRE_CLOCKSOURCES_PATH, &sources, NULL, NULL) && strstr(sources, "tsc ");
}

Clock *clock_new(void) {
    Clock *clock = g_new0(Clock, 1);
    clock->unstored = g_array_new(FALSE, FALSE, sizeof(Calibration));
    clock->origin = read_clocks();
    clock->uses_tsc = tsc_is_usable();
    g_autoptr(GError) error = NULL;
    Calibration from_perf;
    if (clock->uses_tsc && perf_rate_measure(&from_perf, &error)) {
        record(clock, from_perf);
        clock->refined_source = "perf, refined against " RAW;
    } else {
        clock->shortfall = g_strdup(error ? error->message : "the kernel does not trust the TSC");
        clock->refined_source = RAW;
    }
    uint64_t span_us = (wire_clock_ns(CLOCK_MONOTONIC_RAW) - clock->origin.ns) / 1000;
    if (span_us < FIRST_SPAN_US)
        g_usleep(FIRST_SPAN_US - span_us);
    /* Measured even if the TSC seems unusable here, since a program in another container may see it otherwise. */
    clock->current = measure_since_origin(clock);
    record(clock, clock->uses_tsc ? clock->current : (Calibration){.source = "clock_gettime", .ticks_per_second = 1e9});
    return clock;
}

void clock_free(Clock *clock) {
    if (!clock)
        return;
    g_array_unref(clock->unstored);
    g_free(clock->shortfall);
    g_free(clock);
}

void clock_refine(Clock *clock) {
    if (!clock->uses_tsc || wire_clock_ns(CLOCK_MONOTONIC_RAW) - clock->origin.ns < clock->next_span_ns)
        return;
    Calibration refined = measure_since_origin(clock);
    /* Across a suspend the two clocks part, so measuring starts afresh. */
    if (fabs(refined.ticks_per_second / clock->current.ticks_per_second - 1) * 1e6 >
        JUMP_PPM + clock->current.error_ppm) {
        clock->origin = read_clocks();
    } else if (refined.error_ppm < clock->current.error_ppm) {
        clock->current = refined;
        record(clock, refined);
    }
}

double clock_ns_per_tick(const Clock *clock, WireClock unit) {
    return unit == WIRE_CLOCK_TSC ? 1e9 / clock->current.ticks_per_second : 1;
}

char *clock_describe(const Clock *clock) {
    if (!clock->uses_tsc)
        return g_strdup_printf("clock_gettime, because %s", clock->shortfall);
    return g_strdup_printf("TSC at %.6f GHz, within %.2g ppm, from %s%s%s", clock->current.ticks_per_second / 1e9,
                           clock->current.error_ppm, clock->current.source, clock->shortfall ? " alone, because " : "",
                           clock->shortfall ? clock->shortfall : "");
}

GArray *clock_unstored(Clock *clock) { return clock->unstored; }
