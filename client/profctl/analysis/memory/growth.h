/* The rule that says whether an amount of memory keeps growing. It reads nothing but its arguments. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t at_ns, bytes;
} GrowthPoint;

enum { GROWTH_LEAST_POINTS = 5 };

/* `points` are in order of time. Returns the bytes a second by which they keep growing, or 0 if they do not. A rise of
 * less than `least_bytes` is none. */
double growth_rate(const GrowthPoint *points, size_t count, double least_bytes);
