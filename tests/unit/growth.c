#include "client/profctl/analysis/memory/growth.h"

#include "tests/support/sandbox.h"

#include <math.h>

enum { MB = 1000000 };

/* One value a second, in MB. */
static int64_t rate_of(const double *megabytes, size_t count) {
    g_autofree GrowthPoint *points = g_new(GrowthPoint, count);
    for (size_t i = 0; i < count; i++)
        points[i] = (GrowthPoint){(int64_t)i * 1000000000, llround(megabytes[i] * MB)};
    return llround(growth_rate(points, count, 0.1 * MB));
}
#define RATE(...) rate_of((double[]){__VA_ARGS__}, G_N_ELEMENTS(((double[]){__VA_ARGS__})))

Test(growth, a_leak_has_its_rate_also_after_a_warm_up_a_late_start_or_beneath_a_sawtooth) {
    assert_number(RATE(0, 1, 2, 3, 4), MB);
    assert_number(RATE(0, 40, 50, 52, 54, 56, 58, 60, 62, 64, 66), 2 * MB);
    assert_number(RATE(0, 0, 0, 0, 0, 0, 2, 4, 6, 8, 10), 3 * MB / 2);
    assert_number(RATE(0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14, 17, 16, 19, 18, 21, 20), MB);
}

Test(growth, a_cache_that_fills_and_levels_off_is_none) {
    assert_number(RATE(0, 10, 20, 30, 30, 30, 30, 30, 30, 30, 30), 0);
    assert_number(RATE(0, 10, 20, 30, 40, 50, 60, 70, 80, 80, 80), 0);
    assert_number(RATE(0, 39, 63, 78, 86, 92, 95, 97, 98, 99, 99.3), 0);
}

Test(growth, a_sawtooth_is_none) {
    assert_number(RATE(0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3), 0);
    assert_number(RATE(0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 5), 0);
}

Test(growth, one_big_allocation_is_none_whenever_it_comes) {
    for (size_t at = 1; at < 12; at++) {
        double values[12] = {0};
        for (size_t i = at; i < 12; i++)
            values[i] = 500;
        assert_number(rate_of(values, 12), 0);
    }
}

Test(growth, what_is_freed_at_the_end_or_is_tiny_or_brief_is_none) {
    assert_number(RATE(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0), 0);
    assert_number(RATE(0, 0.01, 0.02, 0.03, 0.04, 0.05), 0);
    assert_number(RATE(1000, 1001, 1002, 1003, 1004, 1005), 0);
    assert_number(RATE(0, 10, 20, 30), 0);
}

Test(growth, values_that_only_scatter_hardly_ever_pass) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int alarms = 0;
    for (size_t trial = 0; trial < 5000; trial++) {
        double values[55];
        for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
            values[i] = g_rand_double_range(random, 0, 100);
        alarms += rate_of(values, 6 + trial % 50) > 0;
    }
    cr_assert(alarms <= 5, "%d of 5000", alarms);
}
