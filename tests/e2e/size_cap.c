/* Which runs the size cap spares, and who tells of the rest. Even an empty database is over a cap of 100 kB. */
#include "tests/support/daemon_steps.h"
#include "tests/support/query_steps.h"

SANDBOXED(size_cap);

#define FOLDED "$PROGRAMS/imports/stacks.folded"

static const char *run_ids(void) { return sql("SELECT group_concat(id) FROM (SELECT id FROM runs ORDER BY id)"); }

static void use_format_1(void) { must("install -m 600 " TEST_SOURCE "/tests/data/formats/1.db profd.db"); }

Test(size_cap, labelled_imported_and_merged_runs_stay_and_prune_names_the_rest) {
    build("gcc", "daemon/scripted.c", LINKED);
    must("profctl record --label baseline ./scripted work=1 && profctl record ./scripted work=2");
    must("profctl import " FOLDED " && profctl record --db other.db ./scripted work=4 && profctl merge other.db");
    must("SLURM_PROCID=3 profctl record ./scripted work=5 && profctl record --label 'rank 3' ./scripted work=6");
    must("profctl record ./scripted work=7");
    const char *told = must("profctl prune --size-cap 100kB 2>&1");
    assert_contains(told, "the size cap deleted runs 2,5 and removed detail, but no totals, from runs 1,4,6-7");
    assert_contains(told, "imported and merged runs alone exceed the size cap");
    assert_text(run_ids(), "1,3,4,6,7");
    assert_text(sql("SELECT calls FROM function_stats WHERE function = 'work' ORDER BY run_id"), "1\n4\n6\n7");
    assert_text(sql("SELECT run_id FROM size_cap_log WHERE removed = 'run'"), "2\n5");
}

Test(size_cap, a_labelled_run_keeps_its_detail_while_other_runs_can_go) {
    build("gcc", "daemon/scripted.c", LINKED);
    build("gcc", "daemon/ring_filler.c", "-g0 " LINKED);
    must("profctl record --label baseline ./scripted work=1 && profctl record --no-sample ./ring_filler");
    must("profctl record ./scripted work=3 && profctl prune --size-cap 1MB");
    assert_text(run_ids(), "1,3");
    assert_text(sql("SELECT run_id FROM call_log WHERE function = 'work'"), "1");
}

Test(size_cap, such_runs_stay_in_a_file_of_format_1_too) {
    use_format_1();
    must("profctl prune --size-cap 100kB");
    assert_text(run_ids(), "1,5,6,8");
}

Test(size_cap, a_format_1_run_that_has_lost_its_detail_is_known_as_merged_by_its_host_or_its_age) {
    use_format_1();
    edit_database("DELETE FROM processes WHERE run_id < 8; UPDATE run_records SET pruned_until_ns = 1 WHERE id < 8;"
                  "UPDATE run_records SET host = 'other' WHERE id = 6;"
                  "UPDATE run_records SET started_at_ns = 1 WHERE id = 3");
    must("profctl prune --size-cap 100kB");
    assert_text(run_ids(), "1,3,5,6,8");
}

Test(size_cap, record_tells_what_went_for_it_and_a_later_daemon_still_knows) {
    must("mkdir -p config/profd && printf '[profd]\\nsize-cap=100kB\\n' >config/profd/profd.conf");
    must("profctl record true");
    assert_contains(must("profctl record true 2>&1"), "the size cap deleted run 1");
    must("rm config/profd/profd.conf");
    cr_assert_null(strstr(must("profctl record true 2>&1"), "size cap"));
    start_daemon("");
    cr_assert(status_says("removed   the size cap deleted run 1"));
}

Test(size_cap, under_a_daemon_the_command_the_log_and_the_status_all_tell) {
    must("profctl record --db other.db true");
    start_daemon("--size-cap 100kB");
    must("profctl record true");
    assert_contains(must("profctl record true 2>&1"), "the size cap deleted run 1");
    assert_contains(must("profctl merge other.db 2>&1"), "the size cap deleted run 2");
    assert_contains(must("cat profd.log"), "the size cap deleted run 1");
    assert_contains(must("cat profd.log"), "the size cap deleted run 2");
    cr_assert(status_says("the size cap deleted runs 1-2"));
}

Test(size_cap, import_tells_what_went_for_it) {
    start_daemon("--size-cap 100kB");
    must("profctl record true");
    assert_contains(must("profctl import " FOLDED " 2>&1"), "the size cap deleted run 1");
}

Test(size_cap, a_daemon_tells_what_prune_removed) {
    start_daemon("");
    must("profctl record true && profctl record true && profctl prune --size-cap 100kB");
    assert_contains(must("cat profd.log"), "the size cap deleted run 1");
    cr_assert(status_says("the size cap deleted run 1"));
}
