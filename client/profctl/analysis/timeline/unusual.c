/* A step of about ten seconds is unusual if it lies far outside the middle third of the steps around it. "Around" is
 * tried at several widths, since a stretch must be short beside the width, and the daily swing small within it. Such
 * steps are joined into stretches, and those that keep coming back are left out as routine. */
#include "client/profctl/analysis/timeline/unusual.h"

#include "client/profctl/analysis/timeline/clock.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#define LONGEST_STEP_NS (10 * SECOND_NS)
#define SHORTEST_STRETCH_NS (5 * SECOND_NS / 2) /* a late commit moves up to a second's time to the next interval */
#define LONGEST_LULL_NS (10 * MINUTE_NS)
#define DAILY_SLACK_NS (10 * MINUTE_NS)

static const int64_t REACHES_NS[] = {12 * HOUR_NS, 3 * HOUR_NS, 45 * MINUTE_NS, 10 * MINUTE_NS}; /* to either side */

/* A change must pass all four. */
static const double LEAST_CORES = 0.05;
static const double LEAST_SHARE = 0.2;    /* of the usual CPU time */
static const double LEAST_SPREADS = 6;    /* beyond the middle third, in its widths; 5.6 deviations of normal noise */
static const double LEAST_DEVIATIONS = 5; /* of the number of samples */

enum {
    FEWEST_STEPS = 60, /* a short recording has shorter steps */
    FEWEST_NEIGHBOURS = 8,
    MOST_NEIGHBOURS = 97, /* a prime, so that the choice keeps in step with no periodic load */
    BANDS_PER_REACH = 4,
    ROUTINE_PARTS = 8,
    ROUTINE_PARTS_NEEDED = 6,
    ROUTINE_DAYS = 7,
    USUAL = UNUSUAL_KINDS,
};

typedef enum { MEASURE_CPU, MEASURE_PREEMPTED, MEASURES } Measure;

typedef struct {
    int64_t start_ns, end_ns;
    double seconds, cores[MEASURES];
    bool borders_gap; /* so that it may have had no process for a part of its time */
    int kind;         /* an UnusualKind or USUAL */
    double usual_cores;
} Step;

typedef struct {
    double low, middle, high, seconds; /* the last is a typical step's length */
} Band;

static Measure measure_of(int kind) { return kind == UNUSUAL_PREEMPTED ? MEASURE_PREEMPTED : MEASURE_CPU; }

/* One run takes over from another within a moment. */
static bool follows(int64_t end_ns, int64_t next_start_ns) { return next_start_ns - end_ns <= SECOND_NS; }

static GArray *make_steps(const Load *loads, size_t count) {
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    int64_t step_ns = CLAMP((loads[count - 1].end_ns - loads[0].start_ns) / FEWEST_STEPS, SECOND_NS, LONGEST_STEP_NS);
    for (size_t i = 0; i < count;) {
        Step step = {.start_ns = loads[i].start_ns, .kind = USUAL};
        step.borders_gap = i > 0 && !follows(loads[i - 1].end_ns, step.start_ns);
        do {
            step.end_ns = loads[i].end_ns;
            step.seconds += (double)(loads[i].end_ns - loads[i].start_ns) / 1e9;
            step.cores[MEASURE_CPU] += loads[i].cpu_ns / 1e9;
            step.cores[MEASURE_PREEMPTED] += loads[i].preempted_ns / 1e9;
        } while (++i < count && step.end_ns - step.start_ns < step_ns * 3 / 4 &&
                 follows(step.end_ns, loads[i].start_ns));
        step.borders_gap |= i < count && !follows(step.end_ns, loads[i].start_ns);
        for (Measure measure = 0; measure < MEASURES; measure++)
            step.cores[measure] /= step.seconds;
        g_array_append_val(steps, step);
    }
    return steps;
}

static int lowest_first(const void *one, const void *other) {
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

static Band band_of(const Step *steps, size_t count, Measure measure) {
    double cores[MOST_NEIGHBOURS], seconds = 0, all_seconds = 0, passed_seconds = 0;
    for (size_t i = 0; i < count; i++)
        all_seconds += steps[i].seconds;
    size_t taken = MIN(count, MOST_NEIGHBOURS);
    const Step *step = steps;
    for (size_t i = 0; i < taken; i++) { /* evenly in time, since older steps are longer */
        while (passed_seconds + step->seconds < all_seconds * ((double)i + 0.5) / (double)taken)
            passed_seconds += step++->seconds;
        cores[i] = step->cores[measure];
        seconds += step->seconds;
    }
    qsort(cores, taken, sizeof *cores, lowest_first);
    return (Band){cores[taken / 3], cores[taken / 2], cores[taken - 1 - taken / 3], seconds / (double)taken};
}

static bool stands_out(const Step *step, int kind, const Band bands[MEASURES], double rate_hz) {
    const Band *band = &bands[measure_of(kind)];
    double cores = step->cores[measure_of(kind)];
    double beyond = kind == UNUSUAL_QUIET ? band->low - cores : cores - band->high;
    if (beyond < LEAST_CORES || beyond < LEAST_SHARE * bands[MEASURE_CPU].middle ||
        (kind == UNUSUAL_QUIET && step->borders_gap))
        return false;
    double spread = (band->high - band->low) * sqrt(MAX(band->seconds / step->seconds, 1)); /* short steps vary more */
    /* Twice the root of a count has a deviation of 1, however small the count is. */
    double deviations = 2 * fabs(sqrt(MAX(cores, 0)) - sqrt(MAX(band->middle, 0))) * sqrt(rate_hz * step->seconds);
    return beyond > LEAST_SPREADS * spread && deviations > LEAST_DEVIATIONS;
}

static void judge_steps(Step *steps, size_t count, int64_t reach_ns, double rate_hz) {
    for (size_t i = 0, first = 0, end = 0; i < count;) {
        int64_t until_ns = steps[i].start_ns + reach_ns / BANDS_PER_REACH; /* these share their bands */
        int64_t middle_ns = steps[i].start_ns + reach_ns / BANDS_PER_REACH / 2;
        while (steps[first].end_ns < middle_ns - reach_ns)
            first++;
        while (end < count && steps[end].start_ns < middle_ns + reach_ns)
            end++;
        Band bands[] = {band_of(steps + first, end - first, MEASURE_CPU),
                        band_of(steps + first, end - first, MEASURE_PREEMPTED)};
        for (; i < count && steps[i].start_ns < until_ns; i++)
            for (int kind = 0; kind < UNUSUAL_KINDS && steps[i].kind == USUAL; kind++)
                if (end - first >= FEWEST_NEIGHBOURS && stands_out(&steps[i], kind, bands, rate_hz)) {
                    steps[i].kind = kind;
                    steps[i].usual_cores = bands[measure_of(kind)].middle;
                }
    }
}

static double mean_cores(const Step *first, const Step *last, Measure measure) {
    double sum = 0, seconds = 0;
    for (const Step *step = first; step <= last; step++) {
        sum += step->cores[measure] * step->seconds;
        seconds += step->seconds;
    }
    return sum / seconds;
}

/* The stretch's next unusual step, or NULL. Steps between the two belong to it if they did not come back to usual. */
static const Step *next_of_stretch(const Step *last, const Step *end) {
    const Step *next = last + 1;
    for (; next < end && follows(next[-1].end_ns, next->start_ns) && next->kind == USUAL; next++)
        if (next->end_ns - last->end_ns > LONGEST_LULL_NS)
            return NULL;
    if (next == end || next->kind != last->kind || !follows(next[-1].end_ns, next->start_ns))
        return NULL;
    Measure measure = measure_of(last->kind);
    bool has_stayed = next == last + 1 || (mean_cores(last + 1, next - 1, measure) - last->usual_cores) /
                                                  (last->cores[measure] - last->usual_cores) >
                                              1.0 / 3;
    return has_stayed ? next : NULL;
}

static GArray *join_steps(const Step *steps, size_t count) {
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(Unusual));
    for (const Step *step = steps; step < steps + count; step++) {
        if (step->kind == USUAL)
            continue;
        const Step *first = step;
        for (const Step *next; (next = next_of_stretch(step, steps + count));)
            step = next;
        Unusual stretch = {first->kind, first->start_ns, step->end_ns, mean_cores(first, step, measure_of(first->kind)),
                           first->usual_cores};
        if (stretch.end_ns - stretch.start_ns >= SHORTEST_STRETCH_NS)
            g_array_append_val(stretches, stretch);
    }
    return stretches;
}

double unusual_size(const Unusual *stretch) {
    return fabs(stretch->cores - stretch->usual_cores) * (double)(stretch->end_ns - stretch->start_ns);
}

/* Of steps or stretches, whose end_ns is at that offset. It is the array's end if there is none. */
static const void *first_ending_after(const GArray *array, size_t end_offset, int64_t ns) {
    size_t size = g_array_get_element_size((GArray *)array), low = 0;
    for (size_t high = array->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (G_STRUCT_MEMBER(int64_t, array->data + middle * size, end_offset) <= ns)
            low = middle + 1;
        else
            high = middle;
    }
    return array->data + low * size;
}

/* Whether one of its kind, and at least half its size, touches that time. */
static bool has_peer(const GArray *stretches, const Unusual *stretch, int64_t since_ns, int64_t until_ns) {
    const Unusual *other = first_ending_after(stretches, offsetof(Unusual, end_ns), since_ns);
    for (; other < (const Unusual *)stretches->data + stretches->len && other->start_ns < until_ns; other++)
        if (other->kind == stretch->kind && 2 * unusual_size(other) >= unusual_size(stretch))
            return true;
    return false;
}

static bool comes_all_day(const GArray *stretches, const Unusual *stretch, int64_t first_ns, int64_t last_ns) {
    int64_t since_ns = MAX(stretch->start_ns - DAY_NS / 2, first_ns);
    int64_t part_ns = (MIN(stretch->end_ns + DAY_NS / 2, last_ns) - since_ns) / ROUTINE_PARTS;
    int parts = 0;
    for (int part = 0; part < ROUTINE_PARTS; part++)
        parts += has_peer(stretches, stretch, since_ns + part * part_ns, since_ns + (part + 1) * part_ns);
    return parts >= ROUTINE_PARTS_NEEDED;
}

/* Another day is alike if its load got at least half as far at that time, or if it has a peer at nearly that time. */
static bool comes_most_days(const GArray *stretches, const Unusual *stretch, const GArray *steps) {
    const Step *end = (const Step *)steps->data + steps->len;
    int days = 0, days_alike = 0;
    for (int day = -ROUTINE_DAYS; day <= ROUTINE_DAYS; day++) {
        int64_t since_ns = stretch->start_ns + day * DAY_NS, until_ns = stretch->end_ns + day * DAY_NS;
        const Step *first = first_ending_after(steps, offsetof(Step, end_ns), since_ns), *last = first;
        if (day == 0 || first == end || first->start_ns >= until_ns)
            continue;
        while (last + 1 < end && last[1].start_ns < until_ns)
            last++;
        double way = (mean_cores(first, last, measure_of(stretch->kind)) - stretch->usual_cores) /
                     (stretch->cores - stretch->usual_cores);
        days++;
        days_alike += way >= 0.5 || has_peer(stretches, stretch, since_ns - DAILY_SLACK_NS, until_ns + DAILY_SLACK_NS);
    }
    return days_alike >= 2 && 2 * days_alike > days;
}

GArray *unusual_find(const Load *loads, size_t count, double rate_hz) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Unusual));
    if (!count)
        return found;
    g_autoptr(GArray) steps = make_steps(loads, count);
    for (size_t i = 0; i < G_N_ELEMENTS(REACHES_NS); i++)
        judge_steps((Step *)steps->data, steps->len, REACHES_NS[i], rate_hz);
    g_autoptr(GArray) stretches = join_steps((const Step *)steps->data, steps->len);
    int64_t first_ns = loads[0].start_ns, last_ns = loads[count - 1].end_ns;
    for (guint i = 0; i < stretches->len; i++) {
        const Unusual *stretch = &g_array_index(stretches, Unusual, i);
        if (!comes_all_day(stretches, stretch, first_ns, last_ns) && !comes_most_days(stretches, stretch, steps))
            g_array_append_vals(found, stretch, 1);
    }
    return found;
}
