#include "tests/support/daemon_steps.h"

static void set_up(void) {
    sandbox_enter();
    build("gcc", "daemon/scripted.c", LINKED);
}

TestSuite(restart, .init = set_up, .fini = sandbox_leave, .timeout = 240);

static void kill_once_stored(int daemon, const char *mark) {
    await_file(mark);
    must("profctl sync");
    kill_now(daemon);
}

static void release(int program) {
    must("touch go");
    assert_number(finish(program), 0);
}

/* The one run is incomplete only for the samples of the time without a daemon. */
static void assert_outcome_with_gap(const char *ended_and_status) {
    assert_text(run_outcomes(), must("echo '%s|1'", ended_and_status));
    assert_text(sql("SELECT DISTINCT missing, cause FROM gaps"), "samples|profd was not running");
    assert_number(sql_integer("SELECT count(*) FROM processes WHERE state = 'lost'"), 0);
}

Test(restart, a_sleeping_program_that_started_before_the_daemon_is_picked_up) {
    int program = start("./scripted work=100 mark=ready await=go work=11");
    await_file("ready");
    start_daemon("");
    assert_outcome_with_gap("0|");
    assert_number(calls_of("work"), 100);
    release(program);
    assert_outcome_with_gap("1|0");
    assert_number(calls_of("work"), 111);
}

Test(restart, a_program_and_its_children_stay_one_run_with_every_call_once) {
    int daemon = start_daemon("");
    int program = start("./scripted work=1 fork work=200000 mark=first await=down work=30 mark=second await=go end"
                        " await=down fork work=4000 mark=third await=go end await=go reap reap work=500");
    kill_once_stored(daemon, "first");
    must("touch down");
    await_file("second");
    await_file("third");
    start_daemon("");
    release(program);
    assert_outcome_with_gap("1|0");
    assert_number(calls_of("work"), 204531);
    assert_number(calls_of("main"), 1);
}

Test(restart, a_program_that_closed_its_descriptors_hands_its_calls_over_at_exit) {
    int daemon = start_daemon("--rate 0");
    int program = start("./scripted work=100 close mark=ready await=go work=11");
    kill_once_stored(daemon, "ready");
    start_daemon("--rate 0");
    assert_text(run_outcomes(), "0||0");
    release(program);
    assert_text(run_outcomes(), "1|0|0");
    assert_number(calls_of("work"), 111);
}

Test(restart, a_busy_program_that_closed_its_descriptors_is_found_again_while_it_runs) {
    int daemon = start_daemon("--rate 0");
    int program = start("./scripted close mark=ready await=up work=7 busy=go >count");
    kill_once_stored(daemon, "ready");
    start_daemon("--rate 0");
    must("touch up");
    wait_until(calls_of("work") == 7);
    release(program);
    assert_text(run_outcomes(), "1|0|0");
    assert_text(sql("SELECT calls FROM function_stats WHERE function = 'spin'"), must("cat count"));
    assert_number(calls_of("main"), 1);
}

Test(restart, a_recorded_command_stays_one_open_run_between_its_programs) {
    int daemon = start_daemon("");
    int recorder =
        start("profctl record --label whole -- sh -c './scripted work=100; touch ready; "
              "until [ -e go ] || [ ! -e ready ]; do sleep 0.01; done; env -u PROFD_RUN ./scripted work=11' 2>summary");
    kill_once_stored(daemon, "ready");
    start_daemon("");
    assert_outcome_with_gap("0|");
    release(recorder);
    assert_outcome_with_gap("1|0");
    assert_text(sql("SELECT label FROM runs"), "whole");
    assert_number(calls_of("work"), 111);
}

Test(restart, a_recorded_program_that_outlives_the_daemon_has_every_call_once) {
    int daemon = start_daemon("");
    int recorder = start("profctl record -- ./scripted work=100 mark=ready await=go work=11 2>summary");
    kill_once_stored(daemon, "ready");
    start_daemon("");
    release(recorder);
    assert_outcome_with_gap("1|0");
    assert_number(calls_of("work"), 111);
}

Test(restart, a_program_that_ended_unseen_leaves_its_run_ended_and_incomplete) {
    int daemon = start_daemon("");
    int program = start("./scripted work=100 mark=ready await=go work=11");
    kill_once_stored(daemon, "ready");
    release(program);
    start_daemon("");
    assert_text(run_outcomes(), "1||1");
    assert_number(calls_of("work"), 100);
    assert_contains(shell("profctl query top functions").err, "incomplete");
}

Test(restart, a_child_that_ended_unseen_makes_the_run_of_its_living_parent_incomplete) {
    int daemon = start_daemon("");
    int program = start("./scripted fork work=100 mark=ready await=down work=11 end reap mark=reaped await=go");
    kill_once_stored(daemon, "ready");
    must("touch down");
    await_file("reaped");
    start_daemon("");
    release(program);
    assert_text(run_outcomes(), "1|0|1");
}

Test(restart, two_daemons_take_only_their_own_programs) {
    start("./scripted work=100 mark=ours await=go");
    start("env PROFD_SOCKET=\"$PWD/other.sock\" ./scripted work=11 mark=theirs await=go");
    await_file("ours");
    await_file("theirs");
    start_daemon("--socket other.sock --db other.db");
    start_daemon("");
    must("profctl sync && profctl sync --socket other.sock --db other.db");
    assert_number(calls_of("work"), 100);
    assert_text(must("sqlite3 other.db \"SELECT calls FROM function_stats WHERE function = 'work'\""), "11");
}

Test(restart, a_second_recording_in_one_database_leaves_the_first_alone) {
    int first = start(
        "profctl record --no-sample -- sh -c './scripted work=100; while [ ! -e go -a -e scripted ]; do sleep 0.01; "
        "done' 2>summary");
    wait_until(g_str_equal(shell("sqlite3 -readonly profd.db 'SELECT count(*) FROM function_stats'").out, "2\n"));
    must("profctl record --no-sample -- ./scripted work=11");
    assert_contains(shell("profctl delete 1").err, "still running");
    release(first);
    assert_text(sql("SELECT ended_at IS NOT NULL, exit_status, incomplete FROM runs"), "1|0|0\n1|0|0");
}

Test(restart, a_daemon_whose_socket_was_deleted_gives_way_and_nothing_counts_twice) {
    int old = start_daemon("--rate 0");
    int program = start("./scripted work=100 mark=ready await=up work=11 mark=more await=go");
    await_file("ready");
    must("profctl sync");
    pause_process(old);
    must("rm profd.sock profd.sock.lock");
    start_daemon("--rate 0");
    must("touch up");
    await_file("more");
    must("profctl sync");
    kill(old, SIGCONT);
    assert_number(finish(old), 0);
    release(program);
    assert_text(run_outcomes(), "1|0|0");
    assert_number(calls_of("work"), 111);
}

Test(restart, a_deleted_database_is_made_again_with_all_the_calls_of_what_still_runs) {
    start_daemon("");
    int program = start("profctl record --label kept -- ./scripted work=100 mark=ready await=go work=11 2>summary");
    await_file("ready");
    must("profctl sync && mv profd.db old.db && profctl sync && rm profd.db* && profctl sync");
    release(program);
    assert_text(run_outcomes(), "1|0|0");
    assert_text(must("sqlite3 old.db \"SELECT calls FROM function_stats WHERE function = 'work'\""), "100");
    assert_text(sql("SELECT label FROM runs"), "kept");
    assert_number(calls_of("work"), 111);
    assert_text(sql("PRAGMA integrity_check"), "ok");
}

Test(restart, a_paused_daemon_holds_no_program_up_and_then_shows_what_the_ring_dropped) {
    build("gcc", "daemon/ring_filler.c", LINKED);
    int daemon = start_daemon("");
    pause_process(daemon);
    must("./ring_filler");
    kill(daemon, SIGCONT);
    assert_text(run_outcomes(), "1|0|0");
    assert_text(sql("SELECT count(*), sum(calls) FROM function_stats"), "8192|131072");
    /* A wait for a core is an event too, and takes a place in the ring. */
    int64_t kept = sql_integer("SELECT count(*) FROM call_log"),
            waits = sql_integer("SELECT total(waits) FROM wait_stats");
    int64_t dropped = sql_integer("SELECT dropped_events FROM runs");
    cr_assert(kept <= 65536 && kept >= 65536 - 2 * waits, "%ld kept", kept);
    cr_assert(kept + dropped >= 131072 && kept + dropped <= 131072 + waits, "%ld dropped", dropped);
    cr_assert(status_says(must("echo %ld events", dropped)));
    assert_contains(shell("profctl query top functions").err, must("echo %ld events dropped", dropped));
}

Test(restart, a_program_that_was_killed_before_the_daemon_saw_it_is_not_charged_for_the_wait) {
    int daemon = start_daemon("");
    pause_process(daemon);
    gint64 began_us = g_get_monotonic_time();
    assert_number(finish(start("./scripted work=100 kill")), 128 + SIGKILL);
    gint64 lifetime_us = g_get_monotonic_time() - began_us;
    g_usleep(2 * (gulong)lifetime_us);
    kill(daemon, SIGCONT);
    assert_text(run_outcomes(), "1||0");
    cr_assert_leq(sql_integer("SELECT duration_ns FROM runs"), lifetime_us * 1000);
}

Test(restart, exec_into_a_program_without_hooks_ends_the_open_calls) {
    start_daemon("");
    start("./scripted work=3 exec");
    wait_until(g_str_equal(run_outcomes(), "1||0"));
    const char *totals = sql("SELECT function, calls, total_ns FROM function_stats");
    must("profctl sync");
    assert_text(sql("SELECT function, calls, total_ns FROM function_stats"), totals);
    assert_number(calls_of("leave"), 1);
}

Test(restart, kills_at_random_moments_lose_nothing_that_was_committed_and_count_nothing_twice) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int daemon = start_daemon("");
    int program = start("./scripted fork mark=ready busy=go end busy=go reap >counts");
    await_file("ready");
    start("sh -c 'while :; do profctl sync; done' 2>/dev/null"); /* so that most moments are near a commit */
    for (int round = 0; round < 30; round++) {
        g_usleep((gulong)g_rand_int_range(random, 0, 120000));
        int64_t committed = calls_of("spin");
        kill_now(daemon);
        assert_text(sql("PRAGMA integrity_check"), "ok");
        cr_assert_geq(calls_of("spin"), committed);
        daemon = start("profd run 2>>profd.log");
    }
    wait_until(status_says("clients   2"));
    release(program);
    assert_outcome_with_gap("1|0");
    const char *calls = must("awk '{ sum += $1 } END { printf \"%%d\", sum }' counts");
    assert_text(sql("SELECT calls FROM function_stats WHERE function = 'spin'"), calls);
    assert_text(sql("SELECT sum(calls) FROM function_intervals WHERE function = 'spin'"), calls);
    assert_text(sql("SELECT sum(calls) FROM call_edges WHERE callee = 'spin'"), calls);
    assert_text(sql("SELECT sum(calls) FROM stack_stats WHERE stack LIKE '%%spin'"), calls);
}
