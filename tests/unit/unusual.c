#include "client/profctl/analysis/timeline/unusual.h"

#include <criterion/criterion.h>
#include <math.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, WEEK = 7 * DAY, RATE_HZ = 19 };

#define SECOND_NS INT64_C(1000000000)

static double cpu[WEEK], preempted[WEEK]; /* in cores, for each second; below 0 where nothing was recorded */

static void fill(double *seconds, int from, int length, double cores) {
    for (int second = from; second < from + length; second++)
        seconds[second] = cores;
}

/* As if the time were known from samples alone. The seed is fixed. */
static double sample(GRand *random, double seconds) {
    int samples = -1;
    double at = 0;
    for (; at <= seconds * RATE_HZ; samples++)
        at -= log(1 - g_rand_double(random));
    return (double)samples / RATE_HZ;
}

/* As the store keeps them: by the minute, and the last day in intervals of `newest_s`. */
static GArray *store(int length, int newest_s, bool is_noisy) {
    GArray *loads = g_array_new(FALSE, FALSE, sizeof(Load));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int start = 0, end; start < length; start = end) {
        end = start + (start < length - DAY ? MINUTE : newest_s);
        Load load = {.start_ns = start * SECOND_NS, .end_ns = end * SECOND_NS};
        for (int second = start; second < end; second++) {
            load.cpu_ns += cpu[second] * 1e9;
            load.preempted_ns += preempted[second] * 1e9;
        }
        if (is_noisy && cpu[start] > 0)
            load.cpu_ns = sample(random, load.cpu_ns / 1e9) * 1e9;
        if (cpu[start] >= 0)
            g_array_append_val(loads, load);
    }
    return loads;
}

static void assert_found(int length, int newest_s, bool is_noisy, const char *expected) {
    static const char *const kinds[] = {"busy", "preempted", "quiet"};
    g_autoptr(GArray) loads = store(length, newest_s, is_noisy);
    g_autoptr(GArray) found = unusual_find((const Load *)loads->data, loads->len, RATE_HZ);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Unusual *one = (const Unusual *)found->data; one < (const Unusual *)found->data + found->len; one++)
        g_string_append_printf(text, "%s%s %ld+%ld %.1f/%.1f", text->len ? ", " : "", kinds[one->kind],
                               one->start_ns / SECOND_NS, (one->end_ns - one->start_ns) / SECOND_NS, one->cores,
                               one->usual_cores);
    cr_assert_str_eq(text->str, expected, "found: %s", text->str);
}

static void fill_daily_swing(void) {
    for (int second = 0; second < WEEK; second++)
        cpu[second] = 0.5 - 0.4 * cos(2 * G_PI * second / DAY);
}

Test(unusual, nothing_and_too_little_have_nothing_unusual) {
    assert_found(0, 10, false, "");
    fill(cpu, 0, 3, 4);
    assert_found(7, 1, false, "");
}

Test(unusual, a_week_of_sampling_noise_is_usual_at_any_load) {
    const double levels[] = {0, 0.002, 0.03, 0.3, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        fill(cpu, 0, WEEK, levels[i]);
        assert_found(WEEK, 10, true, "");
    }
}

Test(unusual, half_a_minute_is_found_in_a_week_that_swings_daily_also_once_it_is_merged_into_minutes) {
    fill_daily_swing();
    assert_found(WEEK, 10, true, "");
    fill(cpu, 2 * DAY + 45, 30, 1.1);
    fill(cpu, 6 * DAY + 6 * HOUR, 30, 1.5);
    assert_found(WEEK, 10, true, "busy 172800+120 0.3/0.1, busy 540000+30 1.4/0.5");
}

Test(unusual, a_drop_counts_and_so_does_waiting_for_a_core) {
    fill(cpu, 0, HOUR, 0.6);
    fill(cpu, 600, 30, 0);
    fill(cpu, 1200, 60, 0.2);
    fill(preempted, 1200, 60, 0.7);
    assert_found(HOUR, 10, true, "quiet 600+30 0.0/0.6, preempted 1200+60 0.7/0.0");
}

Test(unusual, an_idle_service_may_stir_but_not_work) {
    fill(cpu, 600, 10, 0.04);
    fill(cpu, 1800, 30, 0.5);
    assert_found(HOUR, 10, false, "busy 1800+30 0.5/0.0");
}

Test(unusual, a_small_change_of_a_very_steady_load_is_usual) {
    fill(cpu, 0, HOUR, 16);
    fill(cpu, 600, 60, 18.5);
    assert_found(HOUR, 10, false, "");
}

Test(unusual, office_hours_and_a_nightly_job_are_routine_until_the_job_grows) {
    for (int day = 0; day < WEEK; day += DAY) {
        fill(cpu, day, DAY, 0.1);
        fill(cpu, day + 9 * HOUR, 8 * HOUR, 0.8);
        fill(cpu, day + 3 * HOUR, 5 * MINUTE, 1);
    }
    assert_found(WEEK, 10, true, "");
    fill(cpu, 4 * DAY + 3 * HOUR, 20 * MINUTE, 1);
    assert_found(WEEK, 10, true, "busy 356400+1200 1.0/0.1");
}

Test(unusual, a_burst_every_few_minutes_is_routine_but_a_few_in_a_row_are_not) {
    fill(cpu, 0, DAY, 0.2);
    for (int second = 0; second < 3 * MINUTE; second += MINUTE)
        fill(cpu, HOUR + second, 10, 1);
    assert_found(DAY, 10, false, "busy 3600+10 1.0/0.2, busy 3660+10 1.0/0.2, busy 3720+10 1.0/0.2");
    for (int second = 0; second < DAY; second += 5 * MINUTE)
        fill(cpu, second, 10, 1);
    fill(cpu, 2 * HOUR + 100, 60, 1);
    assert_found(DAY, 10, false, "busy 7300+60 1.0/0.2");
}

Test(unusual, hours_are_one_stretch_and_their_end_is_no_drop) {
    fill(cpu, 0, 2 * DAY, 0.3);
    fill(cpu, DAY + 2 * HOUR, 3 * HOUR, 0.8);
    assert_found(2 * DAY, 10, true, "busy 93600+10800 0.8/0.3");
}

Test(unusual, a_new_level_is_unusual_until_it_has_lasted) {
    fill(cpu, 0, DAY, 0.3);
    fill(cpu, DAY, DAY, 1);
    assert_found(DAY + HOUR, 10, true, "busy 86400+3600 1.0/0.3");
    assert_found(2 * DAY, 10, true, "");
}

Test(unusual, a_gap_is_no_drop_and_ends_a_stretch) {
    fill(cpu, 0, HOUR, 0.5);
    fill(cpu, 591, 318, 0); /* it ends and starts within an interval */
    fill(cpu, 600, 300, -1);
    fill(cpu, 1800, 90, 2);
    fill(cpu, 1830, 30, -1);
    assert_found(HOUR, 10, false, "busy 1800+30 2.0/0.5, busy 1860+30 2.0/0.5");
}

Test(unusual, a_short_recording_is_judged_by_the_second_and_a_late_commit_is_no_incident) {
    fill(cpu, 0, MINUTE, 1);
    cpu[10] = 0;
    cpu[11] = 2;
    fill(cpu, 30, 8, 4);
    assert_found(MINUTE, 1, false, "busy 30+8 4.0/1.0");
}
