#include "client/shim/probes/detail/usage.h"

#include <criterion/criterion.h>

/* Read as 500 at wall time 1000, and followed for 300 since. */
static const Usage FOLLOWED = {.wall_ns = 1300, .cpu_ns = 800, .cpu_read_at_ns = 1000};

static uint64_t off_ns(const Usage *before, uint64_t wall_ns, uint64_t cpu_ns) {
    return usage_off_ns(before,
                        &(Usage){.wall_ns = wall_ns, .cpu_ns = cpu_ns, .cpu_read_at_ns = wall_ns, .switches = 1});
}

Test(usage, time_off_the_cores_is_what_the_processor_time_lacks) {
    cr_assert_eq(off_ns(&FOLLOWED, 9300, 900), 7900);
    cr_assert_eq(off_ns(&FOLLOWED, 1400, 905), 0);
}

Test(usage, a_sleep_is_seen_although_a_hypervisor_took_time_before_it) {
    cr_assert_eq(off_ns(&FOLLOWED, 9300, 700), 8000);
}

Test(usage, time_taken_earlier_makes_no_wait_of_a_stretch_without_a_switch) {
    cr_assert_eq(usage_off_ns(&FOLLOWED, &(Usage){.wall_ns = 1400, .cpu_ns = 700, .cpu_read_at_ns = 1400}), 0);
}

Test(usage, a_first_reading_and_another_thread_s_clock_say_nothing) {
    cr_assert_eq(off_ns(&(Usage){0}, 9300, 700), 0);
    cr_assert_eq(off_ns(&FOLLOWED, 9300, 400), 0);
}
