#include "client/shim/heap/sampler.h"

#include "tests/support/sandbox.h"

#include <math.h>

enum { STRETCH = 4096, THREADS = 400 };

static void allocate(Sampler *sampler, uint64_t size, Weight *sum) {
    if (!sampler_picks(sampler, size))
        return;
    Weight weight = sampler_weight(size, sampler_count_picks(sampler, STRETCH), STRETCH);
    sum->bytes += weight.bytes;
    sum->allocations += weight.allocations;
}

Test(heap_sampler, the_estimates_of_any_sizes_add_up_to_within_one_stretch) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t seed = 0; seed < 100; seed++) {
        Sampler sampler = sampler_start(seed, STRETCH);
        Weight estimate = {0};
        for (int64_t bytes = 0; bytes < 200L * STRETCH;) {
            int size = g_rand_int_range(random, 1, seed % 2 ? STRETCH : 100);
            allocate(&sampler, (uint64_t)size, &estimate);
            bytes += size;
            cr_assert_lt(llabs((int64_t)estimate.bytes - bytes), STRETCH);
        }
    }
}

/* Each round of sizes is exactly one stretch long, so picks at even distances would always fall on the same size. */
Test(heap_sampler, a_pattern_in_step_with_the_stretches_has_no_bias) {
    static const uint64_t sizes[] = {0, 15, 80, 1000, 3000};
    Weight estimates[G_N_ELEMENTS(sizes)] = {0};
    enum { ROUNDS = 2000 };
    for (uint64_t thread = 0; thread < THREADS; thread++) {
        Sampler sampler = sampler_start(thread * 7919, STRETCH);
        for (size_t i = 0; i < ROUNDS * G_N_ELEMENTS(sizes); i++)
            allocate(&sampler, sizes[i % G_N_ELEMENTS(sizes)], &estimates[i % G_N_ELEMENTS(sizes)]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        double count = THREADS * ROUNDS, error = sqrt(count * STRETCH / (double)sampler_span(sizes[i]));
        cr_assert_float_eq((double)estimates[i].allocations / WIRE_HEAP_COUNT_UNIT, count, 3 * error);
        cr_assert_float_eq((double)estimates[i].bytes, count * (double)sizes[i], 3 * error * (double)sizes[i] + 0.5);
    }
}

Test(heap_sampler, threads_that_allocate_less_than_a_stretch_have_no_bias) {
    enum { MANY = 100000, SIZE = 100 };
    Weight estimate = {0};
    for (uint64_t thread = 0; thread < MANY; thread++) {
        Sampler sampler = sampler_start(thread, STRETCH);
        allocate(&sampler, SIZE, &estimate);
    }
    cr_assert_float_eq((double)estimate.bytes, MANY * SIZE, 3 * sqrt((double)MANY * SIZE * STRETCH));
}
