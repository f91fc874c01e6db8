#include "tests/support/daemon_steps.h"

SANDBOXED(pruning);

static int64_t file_size(void) { return g_ascii_strtoll(must("stat -c %%s profd.db"), NULL, 10); }

Test(pruning, delete_removes_one_run_and_its_id_is_not_used_again) {
    build("gcc", "daemon/scripted.c", LINKED);
    must("profd start && ./scripted work=1 && profctl sync && ./scripted work=20");
    assert_text(must("profctl delete 2"), "deleted run 2");
    must("./scripted work=300 && profctl sync");
    assert_text(sql("SELECT run_id, calls FROM function_stats WHERE function = 'work'"), "1|1\n3|300");
    assert_number(shell("profctl delete 2").status, 1);
}

Test(pruning, prune_removes_detail_and_then_the_old_run_and_the_file_shrinks) {
    build("gcc", "daemon/ring_filler.c", LINKED);
    must("profctl record --no-sample -- ./ring_filler && profctl record -- ./ring_filler");
    assert_contains(must("profctl prune --size-cap 6MB"), "runs that lost detail: 2; runs deleted: 0");
    cr_assert_leq(file_size(), 6000000);
    assert_text(sql("SELECT run_id, sum(calls) FROM function_stats GROUP BY 1"), "1|131072\n2|131072");
    assert_contains(must("profctl prune --size-cap 3MB"), "runs deleted: 1");
    cr_assert_leq(file_size(), 3000000);
    assert_text(sql("SELECT run_id, sum(calls) FROM function_stats GROUP BY 1"), "2|131072");
}

Test(pruning, the_daemon_keeps_to_its_cap_by_itself) {
    build("gcc", "daemon/ring_filler.c", LINKED);
    start_daemon("--size-cap 2.5MB");
    must("./ring_filler && profctl sync && ./ring_filler && profctl sync");
    assert_text(sql("SELECT run_id, sum(calls) FROM function_stats GROUP BY 1"), "2|131072");
    cr_assert_leq(file_size(), 2500000);
}

Test(pruning, status_warns_when_the_newest_totals_alone_exceed_the_cap) {
    build("gcc", "daemon/ring_filler.c", LINKED);
    start_daemon("--size-cap 200kB");
    must("./ring_filler && profctl sync");
    cr_assert(status_says("exceed the size cap"));
    assert_text(sql("SELECT sum(calls) FROM function_stats"), "131072");
}

Test(pruning, a_run_that_was_over_the_cap_goes_as_soon_as_there_is_a_newer_one) {
    build("gcc", "daemon/ring_filler.c", LINKED);
    start_daemon("--size-cap 200kB");
    must("./ring_filler && profctl sync && ./ring_filler && profctl sync");
    assert_text(sql("SELECT id FROM runs"), "2");
}
