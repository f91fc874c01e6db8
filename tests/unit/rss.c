#include "schema/model/rss.h"

#include "client/profctl/analysis/sum/sum.h"
#include "schema/store/copy.h"
#include "schema/store/intervals.h"
#include "schema/store/prune.h"
#include "schema/store/sharing.h"
#include "schema/store/writer.h"
#include "schema/wire/process_stat.h"
#include "tests/support/sandbox.h"

#define SECOND_NS INT64_C(1000000000)
#define MIDNIGHT_NS (20000 * 86400 * SECOND_NS)

static Database *database;

static void set_up(void) {
    sandbox_enter();
    sandbox_skip_audit();
    database = database_open_for_writing(g_getenv("PROFD_DB"), NULL);
    database_run_script(database, "PRAGMA synchronous = OFF");
}

static void tear_down(void) {
    database_close(database);
    sandbox_leave();
}

TestSuite(rss, .init = set_up, .fini = tear_down, .timeout = 240);

static Run *new_run(uint8_t number, int start_s) {
    return run_new(&(WireUuid){{number}}, MIDNIGHT_NS + start_s * SECOND_NS);
}

static void read_process(Run *run, uint32_t pid, int64_t rss_bytes, int64_t mark_bytes) {
    rss_add_reading(run->rss, pid, &(RssReading){rss_bytes, mark_bytes, "p"}, false);
}

static void store_second(Run *run) {
    run->duration_ns += SECOND_NS;
    rss_finish_round(run->rss);
    Writer writer = writer_begin(database);
    writer_add_run(&writer, run);
    g_autoptr(GError) error = NULL;
    cr_assert(writer_commit(&writer, &error), "%s", error->message);
}

/* Process 1 stays at 100. Process 2 has 10, 20, then a spike to 500 between two readings, and is gone in second 4. */
static void store_story(void) {
    g_autoptr(Run) run = new_run(1, 0);
    read_process(run, 1, 100, 100);
    read_process(run, 2, 10, 10);
    store_second(run);
    read_process(run, 2, 20, 20);
    store_second(run);
    read_process(run, 2, 30, 500);
    store_second(run);
    store_second(run);
    rss_end_process(run->rss, 2, 500, NULL);
    store_second(run);
    store_second(run);
}

static const char *text_of(Database *reader, const char *query) {
    const char *text = NULL;
    for (sqlite3_stmt *row = database_query(reader, query); database_next_row(reader, row);)
        text = sql_lasting_text(row, 0);
    g_autoptr(GError) error = NULL;
    cr_assert(database_check(reader, &error), "%s", error->message);
    return text;
}

#define PEAKS "quote(peak_rss_bytes) || '/' || seen_peak_rss_bytes"
#define RUN_PEAKS "SELECT " PEAKS " FROM runs"
#define PROCESSES "SELECT group_concat(pid || ':' || quote(rss_bytes) || '/' || " PEAKS ", ' ') FROM process_rss"
#define SERIES(rows) \
    "SELECT group_concat(rss_bytes || '/' || most_rss_bytes, ' ') FROM (SELECT * FROM " rows " ORDER BY start_ns)"

static Database *open_sum(int since_s, int until_s) {
    Database *reader = database_open_for_reading(g_getenv("PROFD_DB"), NULL);
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t id = 1; id <= database_integer(reader, "SELECT max(id) FROM runs"); id++)
        g_array_append_val(runs, id);
    g_autoptr(GError) error = NULL;
    cr_assert(until_s ? sum_window(reader, runs, MIDNIGHT_NS + since_s * SECOND_NS, MIDNIGHT_NS + until_s * SECOND_NS,
                                   &(Covered){0}, &error)
                      : sum_runs(reader, runs, &error),
              "%s", error->message);
    return reader;
}

Test(rss, a_spike_between_two_readings_is_the_peak_and_only_changes_take_room) {
    store_story();
    assert_text(text_of(database, RUN_PEAKS), "500/500");
    assert_text(text_of(database, PROCESSES), "1:100/100/100 2:30/500/500");
    assert_text(text_of(database, SERIES("activity")), "110/110 120/120 130/500 130/130 100/100 100/100");
    assert_text(text_of(database, SERIES("process_rss_intervals WHERE pid = 2")), "10/10 20/20 30/500 30/30 30/30");
    assert_number(database_integer(database, "SELECT count(*) FROM rss_readings"), 4);
}

Test(rss, a_window_has_its_own_peak_and_the_readings_that_held_as_it_began) {
    store_story();
    g_autoptr(Database) spike = open_sum(1, 3);
    assert_text(text_of(spike, RUN_PEAKS), "500/500");
    assert_text(text_of(spike, SERIES("process_rss_intervals WHERE pid = 1")), "100/100 100/100");
    g_autoptr(Database) after = open_sum(3, 4);
    assert_text(text_of(after, RUN_PEAKS), "NULL/100");
    assert_text(text_of(after, PROCESSES), "1:100/100/100 2:30/NULL/30");
    g_autoptr(Database) end = open_sum(5, 6);
    assert_text(text_of(end, PROCESSES), "1:100/100/100");
}

Test(rss, a_sum_has_the_largest_peak_and_none_once_a_process_has_ended_unseen) {
    store_story();
    g_autoptr(Run) run = new_run(2, 6);
    read_process(run, 1, 300, 400);
    read_process(run, 3, 7, 7);
    store_second(run);
    g_autoptr(Database) known = open_sum(0, 0);
    assert_text(text_of(known, RUN_PEAKS), "500/500");
    assert_text(text_of(known, PROCESSES), "1:300/400/400 2:30/500/500 3:7/7/7");
    rss_end_process(run->rss, 3, 0, NULL);
    store_second(run);
    g_autoptr(Database) unknown = open_sum(0, 0);
    assert_text(text_of(unknown, RUN_PEAKS), "NULL/500");
    assert_text(text_of(unknown, PROCESSES " WHERE pid = 3"), "3:7/NULL/7");
    rss_set_whole_peak(run->rss, 900);
    store_second(run);
    assert_text(text_of(database, RUN_PEAKS " WHERE id = 2"), "900/900");
}

Test(rss, a_mark_from_before_the_run_is_in_no_interval) {
    g_autoptr(Run) run = new_run(1, 0);
    rss_add_reading(run->rss, 1, &(RssReading){10, 900, "p"}, true);
    store_second(run);
    assert_text(text_of(database, RUN_PEAKS), "900/10");
    assert_text(text_of(database, SERIES("activity")), "10/10");
}

Test(rss, a_restarted_daemon_takes_no_old_mark_for_a_new_spike) {
    g_autoptr(Run) before = new_run(1, 0);
    read_process(before, 1, 10, 900);
    store_second(before);
    g_autoptr(Run) run = new_run(1, 0);
    writer_recall_run(database, run);
    run->duration_ns = SECOND_NS;
    read_process(run, 1, 20, 900);
    store_second(run);
    assert_text(text_of(database, SERIES("activity")), "10/900 20/20");
}

Test(rss, merged_intervals_keep_the_last_reading_and_the_most_and_so_does_a_copy) {
    store_story();
    cr_assert(prune_database(database, INT64_MAX, MIDNIGHT_NS + 3600 * SECOND_NS, &(PruneReport){0}, NULL));
    g_autoptr(Database) copy = database_open_for_writing("copy.db", NULL);
    sharing_choose(database, true);
    g_autoptr(GError) error = NULL;
    cr_assert(copy_run(database, 1, copy, &(CopyOutcome){0}, &error), "%s", error->message);
    assert_text(text_of(copy, SERIES("activity")), "100/500");
    assert_text(text_of(copy, SERIES("process_rss_intervals WHERE pid = 2")), "30/500");
    assert_number(database_integer(copy, "SELECT count(*) FROM rss_readings"), 2);
}

Test(rss, pruning_keeps_the_peaks_and_the_last_reading_of_a_living_process) {
    store_story();
    intervals_delete(database, 1, 5 * SECOND_NS);
    assert_text(text_of(database, PROCESSES), "1:100/100/100 2:30/500/500");
    assert_text(text_of(database, SERIES("process_rss_intervals")), "100/100");
    assert_number(database_integer(database, "SELECT count(*) FROM rss_readings"), 1);
}

Test(rss, of_many_short_processes_the_largest_are_kept) {
    g_autoptr(Run) run = new_run(1, 0);
    for (uint32_t pid = 1; pid <= 5000; pid++) {
        rss_end_process(run->rss, pid, pid * 7919 % 5000 + 1, "short");
        if (pid % 500 == 0)
            store_second(run);
    }
    assert_text(text_of(database, "SELECT count(*) || ' ' || min(peak_rss_bytes) FROM process_rss"), "256 4745");
    assert_number(database_integer(database, "SELECT count(*) FROM rss_readings"), 256);
    assert_number(g_hash_table_size(run->rss->processes), 500);
}

Test(rss, a_line_of_the_status_that_is_cut_short_is_unknown) {
    assert_number(wire_parse_status_bytes("Name:\tx\nVmHWM:\t    1234 kB\n", WIRE_PEAK_RSS_LABEL), 1234 * 1024);
    assert_number(wire_parse_status_bytes("Name:\tx\nVmHWM:\t    12", WIRE_PEAK_RSS_LABEL), 0);
    assert_number(wire_parse_status_bytes("Name:\tx\nState:\tZ\n", WIRE_PEAK_RSS_LABEL), 0);
}
