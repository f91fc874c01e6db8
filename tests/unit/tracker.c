/* Orders of records that need a PMU, or bad luck, to come about. */
#include "daemon/sampling/perf/tracker.h"

#include <criterion/criterion.h>
#include <unistd.h>

enum { NO_SUCH_TID = 1 << 30, PERIOD = 1000 };

static Tracker *tracker;

static void start_with_cycles(void) {
    tracker =
        tracker_new(&(WireSampling){.rate_hz = 1000, .counter_count = 1, .counters = {{.type = PERF_TYPE_HARDWARE}}});
}

static void finish(void) { tracker_free(tracker); }

TestSuite(tracker, .init = start_with_cycles, .fini = finish);

static void feed(int tid, uint32_t type, uint16_t misc, uint64_t time_ns) {
    Record record = {.type = type, .misc = misc, .pid = (uint32_t)getpid(), .tid = (uint32_t)tid, .time_ns = time_ns};
    if (type == PERF_RECORD_SAMPLE) {
        record.sample.ip = (uintptr_t)feed;
        record.sample.period = PERIOD;
    }
    tracker_handle(&record, tracker);
}

static int64_t time_in(const Tally *tally, unsigned counter) {
    int64_t ns = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, tally->entries);
    for (const TallyEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);)
        ns += entry->counter == counter ? entry->amount.ns : 0;
    return ns;
}

Test(tracker, samples_from_within_a_switch_do_not_end_the_wait) {
    feed(getpid(), PERF_RECORD_COMM, 0, 1000);
    feed(getpid(), PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, 2000);
    feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, 2001);
    feed(getpid(), PERF_RECORD_UNTHROTTLE, 0, 8998);
    feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, 8999);
    feed(getpid(), PERF_RECORD_SWITCH, 0, 9000);
    feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 9500);
    g_autoptr(Tally) tally = tracker_take_tally(tracker, 9500);
    cr_assert_eq(time_in(tally, COUNTER_WAITING), 7000);
    cr_assert_eq(time_in(tally, 0), 1500);
    cr_assert_eq(tally->on_cpu_ns, 1500);
}

Test(tracker, a_clock_that_runs_during_switches_does_not_count_the_waiting_again) {
    tracker_free(tracker);
    tracker =
        tracker_new(&(WireSampling){.rate_hz = 1000, .counter_count = 1, .counters = {{.type = PERF_TYPE_SOFTWARE}}});
    feed(getpid(), PERF_RECORD_COMM, 0, 0);
    for (uint64_t start_ns = 0; start_ns < 1000 * PERIOD; start_ns += PERIOD) {
        feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, start_ns);
        feed(getpid(), PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, start_ns + PERIOD / 2);
        feed(getpid(), PERF_RECORD_SWITCH, 0, start_ns + PERIOD);
    }
    g_autoptr(Tally) tally = tracker_take_tally(tracker, 1000 * PERIOD);
    cr_assert_eq(time_in(tally, COUNTER_WAITING), 500 * PERIOD);
    cr_assert_eq(time_in(tally, 0), 999 * PERIOD / 2 + 8 * PERIOD);
}

Test(tracker, a_thread_that_ended_without_a_record_gains_no_more_time) {
    feed(NO_SUCH_TID, PERF_RECORD_COMM, 0, 1000);
    feed(NO_SUCH_TID, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, 2000);
    for (uint64_t now_ns = 3000; now_ns < 6000; now_ns += 1000) {
        g_autoptr(Tally) tally = tracker_take_tally(tracker, now_ns);
        cr_assert_eq(time_in(tally, COUNTER_WAITING), 0);
    }
}

Test(tracker, a_thread_whose_last_records_come_after_a_tally_keeps_its_time) {
    feed(NO_SUCH_TID, PERF_RECORD_COMM, 0, 1000);
    tally_free(tracker_take_tally(tracker, 2000));
    feed(NO_SUCH_TID, PERF_RECORD_EXIT, 0, 3000);
    g_autoptr(Tally) tally = tracker_take_tally(tracker, 4000);
    cr_assert_eq(tally->on_cpu_ns, 2000);
}

Test(tracker, mappings_whose_records_were_lost_are_found_again) {
    feed(getpid(), PERF_RECORD_COMM, 0, 1000);
    feed(getpid(), PERF_RECORD_LOST, 0, 2000);
    tracker_repair_losses(tracker, 3000);
    feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 4000);
    g_autoptr(Tally) tally = tracker_take_tally(tracker, 4000);
    g_autoptr(GList) entries = g_hash_table_get_keys(tally->entries);
    const Image *image = ((const TallyEntry *)entries->data)->stack->places[0].image;
    cr_assert(image && g_str_has_suffix(image->module.path, "/unit_tests"));
}
