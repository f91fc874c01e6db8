#include "schema/wire/region.h"
#include "tests/support/sandbox.h"

SANDBOXED(clock);

/* The hooks run between the readings inside the call and those around it, however loaded the machine is. */
static void assert_nap_is_within_a_thousandth(void) {
    build("gcc", "usage/nap.c", "");
    char *rest;
    int64_t inside_ns = g_ascii_strtoll(must("profctl record ./nap"), &rest, 10);
    int64_t around_ns = g_ascii_strtoll(rest, NULL, 10);
    int64_t measured_ns = sql_integer("SELECT total_ns FROM function_stats WHERE function = 'nap'");
    cr_assert(measured_ns >= inside_ns - inside_ns / 1000 && measured_ns <= around_ns + around_ns / 1000,
              "%ld is not between %ld and %ld", measured_ns, inside_ns, around_ns);
}

Test(clock, a_sleep_measures_as_the_monotonic_clock_does) { assert_nap_is_within_a_thousandth(); }

Test(clock, a_program_can_keep_off_the_tsc) {
    g_setenv("PROFD_CLOCK", "monotonic", TRUE);
    assert_nap_is_within_a_thousandth();
}

Test(clock, without_perf_events_it_falls_back_and_says_so) {
    must("gcc \"$PROGRAMS/tools/without_perf.c\" -o without_perf && ./without_perf profd start");
    const char *status = must("profd status");
    if (!strstr(status, "the kernel does not trust the TSC"))
        assert_contains(status, "from CLOCK_MONOTONIC_RAW alone, because perf events are forbidden");
    assert_nap_is_within_a_thousandth();
    assert_text(sql("SELECT count(*) > 0, sum(source LIKE 'perf%%') FROM calibrations"), "1|0");
}

Test(clock, profd_clock_keeps_a_program_off_the_tsc) {
    build("gcc", "sampled/scenes.c", "-pthread " LINKED);
    int program = start("env PROFD_CLOCK=monotonic ./scenes serve");
    wait_until(g_file_test("ready", G_FILE_TEST_EXISTS));
    assert_number(
        g_ascii_strtoll(must("od -An -tu4 -N4 -j%zu $(find /proc/%d/fd -lname '/memfd:" WIRE_REGION_NAME "*')",
                             offsetof(WireHeader, identity.clock), program),
                        NULL, 10),
        WIRE_CLOCK_MONOTONIC_RAW);
}
