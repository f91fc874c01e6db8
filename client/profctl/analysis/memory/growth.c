/* The time is cut into equal parts, and each part is judged by its lowest value, which what comes and goes leaves
 * alone. The first parts may be a program warming up. From then on each must lie above the one before, and the rise
 * must not be dying away. */
#include "client/profctl/analysis/memory/growth.h"

#include <math.h>

enum { PARTS = 5, WARM_UP_PARTS = 2, LEAST_RISES = 3 };

static const double LEAST_PACE = 1.0 / 3; /* of a later step, against an earlier one */
static const double LEAST_SHARE = 0.02;   /* of the rise, against what is held */
/* Values that fall also make the lowest one uncertain, though the less so the more of them a part has. */
static const double FALL_WEIGHT = 2;

/* Between two points it is taken to move evenly. */
static double value_at(const GrowthPoint *points, size_t count, double at_ns) {
    size_t i = 1;
    while (i + 1 < count && (double)points[i].at_ns < at_ns)
        i++;
    double share = (at_ns - (double)points[i - 1].at_ns) / fmax((double)(points[i].at_ns - points[i - 1].at_ns), 1);
    return (double)points[i - 1].bytes + share * (double)(points[i].bytes - points[i - 1].bytes);
}

static double lowest(const GrowthPoint *points, size_t count, double from_ns, double until_ns) {
    double bytes = fmin(value_at(points, count, from_ns), value_at(points, count, until_ns));
    for (const GrowthPoint *point = points; point < points + count; point++)
        if ((double)point->at_ns > from_ns && (double)point->at_ns < until_ns)
            bytes = fmin(bytes, (double)point->bytes);
    return bytes;
}

double growth_rate(const GrowthPoint *points, size_t count, double least_bytes) {
    if (count < GROWTH_LEAST_POINTS || points[count - 1].at_ns <= points[0].at_ns)
        return 0;
    double part_ns = (double)(points[count - 1].at_ns - points[0].at_ns) / PARTS;
    double from_ns = (double)points[0].at_ns + WARM_UP_PARTS * part_ns, floors[PARTS - WARM_UP_PARTS];
    for (int i = 0; i < PARTS - WARM_UP_PARTS; i++)
        floors[i] = lowest(points, count, from_ns + i * part_ns, from_ns + (i + 1) * part_ns);
    double last = (double)points[count - 1].bytes;
    double first_step = floors[1] - floors[0], second_step = floors[2] - floors[1], last_step = last - floors[2];

    int rises = 0;
    double largest_fall = 0;
    for (size_t i = 1; i < count; i++) {
        rises += points[i].bytes > points[i - 1].bytes && (double)points[i].at_ns > from_ns;
        largest_fall = fmax(largest_fall, (double)(points[i - 1].bytes - points[i].bytes));
    }
    double rise = first_step + second_step,
           doubt = FALL_WEIGHT * largest_fall / sqrt(fmax((double)count / PARTS / 2, 1));
    bool is_steady = rises >= LEAST_RISES && first_step > 0 && second_step >= LEAST_PACE * first_step &&
                     last_step >= LEAST_PACE * fmax(first_step, second_step);
    return is_steady && rise >= fmax(fmax(least_bytes, doubt), LEAST_SHARE * last) ? rise / (2 * part_ns / 1e9) : 0;
}
