/* Orders of records that need a PMU, or bad luck, to come about. */
#include "daemon/sampling/perf/tracker.h"

#include <criterion/criterion.h>
#include <unistd.h>

enum { NO_SUCH_TID = 1 << 30, RATE_HZ = 1000, PERIOD = 1000000 };

static Tracker *tracker;

static void start(uint32_t type, bool sees_kernel) {
    tracker =
        tracker_new(&(WireSampling){.rate_hz = RATE_HZ, .counter_count = 1, .counters = {{.type = type}}}, sees_kernel);
}

static void finish(void) { tracker_free(tracker); }

TestSuite(tracker, .fini = finish);

static void feed(int tid, uint32_t type, uint16_t misc, uint64_t time_ns) {
    Record record = {.type = type, .misc = misc, .pid = (uint32_t)getpid(), .tid = (uint32_t)tid, .time_ns = time_ns};
    if (type == PERF_RECORD_SAMPLE) {
        record.sample.ip = (uintptr_t)feed;
        record.sample.period = PERIOD;
    }
    tracker_handle(&record, tracker);
}

static int64_t weight_of(const Batch *batch, SampleKind seen, bool is_withheld) {
    int64_t ns = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, batch->entries);
    for (const BatchEntry *entry; g_hash_table_iter_next(&all, (void **)&entry, NULL);)
        ns += entry->seen == seen && entry->is_withheld == is_withheld ? entry->amount.ns : 0;
    return ns;
}

static StateTimes times_of(Batch *batch, int tid) {
    return batch_thread(batch, &(ThreadLabel){.tid = (uint32_t)tid})->times;
}

Test(tracker, samples_from_within_a_switch_do_not_end_the_wait) {
    start(PERF_TYPE_HARDWARE, true);
    feed(getpid(), PERF_RECORD_COMM, 0, 1000);
    feed(getpid(), PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, 2000);
    feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, 2001);
    feed(getpid(), PERF_RECORD_UNTHROTTLE, 0, 8998);
    feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, 8999);
    feed(getpid(), PERF_RECORD_SWITCH, 0, 9000);
    feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 9500);
    g_autoptr(Batch) batch = tracker_take_batch(tracker, 9500, false);
    cr_assert_eq(times_of(batch, getpid()).blocked_ns, 7000);
    cr_assert_eq(times_of(batch, getpid()).running_ns, 1500);
    cr_assert_eq(weight_of(batch, SEEN_RUNNING, false), 1500);
}

Test(tracker, waiting_for_a_core_is_told_apart_from_being_blocked) {
    start(PERF_TYPE_SOFTWARE, true);
    feed(getpid(), PERF_RECORD_COMM, 0, 0);
    feed(getpid(), PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, 100);
    feed(getpid(), PERF_RECORD_SWITCH, 0, 400);
    feed(getpid(), PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, 500);
    g_autoptr(Batch) batch = tracker_take_batch(tracker, 1200, false);
    StateTimes times = times_of(batch, getpid());
    cr_assert(times.running_ns == 200 && times.preempted_ns == 300 && times.blocked_ns == 700);
    cr_assert_eq(weight_of(batch, SEEN_BLOCKED, false), 700);
}

Test(tracker, the_samples_that_the_kernel_withholds_are_known_by_their_absence) {
    start(PERF_TYPE_SOFTWARE, false);
    feed(getpid(), PERF_RECORD_COMM, 0, 0);
    feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, PERIOD + 20000);
    feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 2 * PERIOD);
    feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 7 * PERIOD - 20000);
    g_autoptr(Batch) batch = tracker_take_batch(tracker, 9 * PERIOD + PERIOD / 2, false);
    cr_assert_eq(weight_of(batch, SEEN_RUNNING, false), 3 * PERIOD);
    cr_assert_eq(weight_of(batch, SEEN_RUNNING, true), 6 * PERIOD);
}

Test(tracker, a_thread_that_ended_without_a_record_gains_no_more_time) {
    start(PERF_TYPE_HARDWARE, true);
    feed(NO_SUCH_TID, PERF_RECORD_COMM, 0, 1000);
    feed(NO_SUCH_TID, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, 2000);
    for (uint64_t now_ns = 3000; now_ns < 6000; now_ns += 1000) {
        g_autoptr(Batch) batch = tracker_take_batch(tracker, now_ns, false);
        cr_assert_eq(times_of(batch, NO_SUCH_TID).blocked_ns, 0);
    }
}

Test(tracker, a_thread_whose_last_records_come_after_a_batch_keeps_its_time) {
    start(PERF_TYPE_HARDWARE, true);
    feed(NO_SUCH_TID, PERF_RECORD_COMM, 0, 1000);
    batch_free(tracker_take_batch(tracker, 2000, false));
    feed(NO_SUCH_TID, PERF_RECORD_EXIT, 0, 3000);
    g_autoptr(Batch) batch = tracker_take_batch(tracker, 4000, false);
    cr_assert_eq(times_of(batch, NO_SUCH_TID).running_ns, 2000);
    cr_assert_eq(tracker_short_threads_ns(tracker), 2000);
}

Test(tracker, mappings_whose_records_were_lost_are_found_again) {
    start(PERF_TYPE_HARDWARE, true);
    feed(getpid(), PERF_RECORD_COMM, 0, 1000);
    feed(getpid(), PERF_RECORD_LOST, 0, 2000);
    tracker_repair_losses(tracker, 3000);
    feed(getpid(), PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 4000);
    g_autoptr(Batch) batch = tracker_take_batch(tracker, 4000, false);
    g_autoptr(GList) entries = g_hash_table_get_keys(batch->entries);
    const Image *image = ((const BatchEntry *)entries->data)->stack->places[0].image;
    cr_assert(image && g_str_has_suffix(image->module.path, "/unit_tests"));
}

Test(tracker, a_batch_between_a_fork_and_its_exec_does_not_make_the_child_a_process_of_its_parents_command) {
    start(PERF_TYPE_SOFTWARE, true);
    uint32_t parent = (uint32_t)getpid(), child = (uint32_t)getppid(); /* any that exists */
    feed(getpid(), PERF_RECORD_COMM, 0, 0);
    batch_free(tracker_take_batch(tracker, 100, false));
    Record record = {.type = PERF_RECORD_FORK,
                     .pid = child,
                     .tid = child,
                     .parent_pid = parent,
                     .parent_tid = parent,
                     .time_ns = 200};
    tracker_handle(&record, tracker);
    tracker_handle(&(Record){.type = PERF_RECORD_SWITCH, .pid = child, .tid = child, .time_ns = 300}, tracker);
    g_autoptr(Batch) first = tracker_take_batch(tracker, 400, false);
    cr_assert_eq(first->commands->len, 1);
    cr_assert_eq(g_array_index(first->commands, BatchCommand, 0).pid, parent);
    g_autoptr(Batch) second = tracker_take_batch(tracker, 500, false);
    cr_assert_eq(second->commands->len, 2, "one that does not exec is held back only once");
    const BatchCommand *told = (const BatchCommand *)second->commands->data;
    cr_assert_eq(told[told[1].pid == child].running_ns, 200);
}
