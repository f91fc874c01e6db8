#include "tests/support/daemon_steps.h"

SANDBOXED(pruning);

static int64_t file_size(void) { return g_ascii_strtoll(must("stat -c %%s profd.db"), NULL, 10); }

/* A run's totals take 1.5 MB. With debug information they would grow with the length of the source's path. */
static void build_filler(void) { build("gcc", "daemon/ring_filler.c", "-g0 " LINKED); }

/* Stores all of a run while its process is alive, and then only its end. */
static void fill_and_end_later(void) {
    int filler = start("./ring_filler stop");
    assert_number(waitpid(filler, NULL, WUNTRACED), filler);
    must("profctl sync");
    kill(filler, SIGCONT);
    assert_number(finish(filler), 0);
    must("profctl sync");
}

Test(pruning, delete_removes_one_run_and_its_id_is_not_used_again) {
    build("gcc", "daemon/scripted.c", LINKED);
    must("profd start && ./scripted work=1 && profctl sync && ./scripted work=20");
    assert_text(must("profctl delete 2"), "deleted run 2");
    must("./scripted work=300 && profctl sync");
    assert_text(sql("SELECT run_id, calls FROM function_stats WHERE function = 'work'"), "1|1\n3|300");
    assert_number(shell("profctl delete 2").status, 1);
}

Test(pruning, prune_removes_detail_and_then_the_old_run_and_the_file_shrinks) {
    build_filler();
    must("profctl record --no-sample -- ./ring_filler && profctl record -- ./ring_filler");
    assert_contains(must("profctl prune --size-cap 6MB"), "runs that lost detail: 2; runs deleted: 0");
    cr_assert_leq(file_size(), 6000000);
    assert_text(sql("SELECT run_id, sum(calls) FROM function_stats GROUP BY 1"), "1|131072\n2|131072");
    assert_contains(must("profctl prune --size-cap 2.5MB"), "runs deleted: 1");
    cr_assert_leq(file_size(), 2500000);
    assert_text(sql("SELECT run_id, sum(calls) FROM function_stats GROUP BY 1"), "2|131072");
}

Test(pruning, the_daemon_keeps_to_its_cap_by_itself) {
    build_filler();
    start_daemon("--size-cap 2.5MB");
    must("./ring_filler && profctl sync && ./ring_filler && profctl sync");
    assert_text(sql("SELECT run_id, sum(calls) FROM function_stats GROUP BY 1"), "2|131072");
    cr_assert_leq(file_size(), 2500000);
}

Test(pruning, the_space_that_a_process_frees_by_ending_is_given_back) {
    build_filler();
    start_daemon("--size-cap 3MB");
    fill_and_end_later();
    cr_assert_leq(file_size(), 3000000);
}

Test(pruning, a_run_that_lost_its_other_detail_while_running_loses_its_histograms_once_ended) {
    build_filler();
    start_daemon("--size-cap 1.8MB");
    fill_and_end_later();
    assert_text(sql("SELECT count(*) FROM latency_buckets"), "0");
    cr_assert_leq(file_size(), 1800000);
    assert_contains(must("profctl query latency 2>&1"), "the size cap has removed this run's histograms");
}

Test(pruning, the_file_shrinks_once_a_reader_that_was_in_the_way_has_gone) {
    build_filler();
    must("profctl record --no-sample -- ./ring_filler");
    sqlite3 *reader = NULL;
    sqlite3_open("profd.db", &reader);
    assert_number(sqlite3_exec(reader, "BEGIN; SELECT * FROM runs", NULL, NULL, NULL), SQLITE_OK);
    start_daemon("--size-cap 2.5MB");
    must("profctl sync");
    cr_assert_gt(file_size(), 2500000);
    sqlite3_close(reader);
    must("profctl sync");
    cr_assert_leq(file_size(), 2500000);
    assert_text(sql("SELECT sum(calls) FROM function_stats"), "131072");
}

Test(pruning, a_file_that_sqlite3_began_shrinks_too) {
    build_filler();
    must("sqlite3 profd.db 'PRAGMA journal_mode = WAL' && profctl record --no-sample -- ./ring_filler");
    must("profctl prune --size-cap 2.5MB");
    cr_assert_leq(file_size(), 2500000);
}

Test(pruning, status_warns_when_the_newest_totals_alone_exceed_the_cap) {
    build_filler();
    start_daemon("--size-cap 200kB");
    must("./ring_filler && profctl sync");
    cr_assert(status_says("exceed the size cap"));
    assert_text(sql("SELECT sum(calls) FROM function_stats"), "131072");
}

Test(pruning, a_run_that_was_over_the_cap_goes_as_soon_as_there_is_a_newer_one) {
    build_filler();
    start_daemon("--size-cap 200kB");
    must("./ring_filler && profctl sync && ./ring_filler && profctl sync");
    assert_text(sql("SELECT id FROM runs"), "2");
}
