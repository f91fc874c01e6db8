/* `profctl record` when its daemon goes. */
#include "tests/support/daemon_steps.h"
#include "tests/support/sampling_steps.h"

static void set_up(void) {
    sandbox_enter();
    build("gcc", "daemon/scripted.c", LINKED);
    build_scenes("gcc", "");
}

TestSuite(resuming, .init = set_up, .fini = sandbox_leave, .timeout = 240);

/* One hooked program lives through the gap, and another starts after it, as does the only caller of heavy_caller. */
static int start_recording(void) {
    int recorder = start("profctl record -- sh -c './scripted work=100 mark=ready await=go work=11; "
                         "./scripted work=2000; ./scenes ratio; exit 7' 2>summary");
    await_file("ready");
    wait_until(g_str_equal(
        shell("sqlite3 -readonly profd.db \"SELECT calls FROM function_stats WHERE function = 'work'\"").out, "100\n"));
    return recorder;
}

static void await_gaps(int count) { wait_until(sql_integer("SELECT count(*) FROM gaps") >= count); }

static void assert_resumed(int recorder) {
    must("touch go");
    assert_number(finish(recorder), 7);
    assert_text(sql("SELECT ended_at IS NOT NULL, exit_status, incomplete FROM runs"), "1|7|1");
    assert_number(calls_of("work"), 2111);
    assert_share(cpu_of("heavy_caller"), cpu_of("ratio"), 75);
    assert_text(sql("SELECT DISTINCT missing, cause, 0 < start_ns AND start_ns < end_ns AND end_ns < duration_ns "
                    "FROM gaps, runs"),
                "samples|profd was not running|1");
    assert_contains(must("cat summary"), "samples are missing");
}

Test(resuming, a_private_daemon_that_is_killed_is_replaced) {
    int recorder = start_recording();
    must("kill -KILL $(pgrep -f \"[-]-private .* --db $PROFD_DB\")");
    await_gaps(1);
    assert_resumed(recorder);
}

Test(resuming, a_daemon_that_was_stopped_stays_so_for_all_but_the_recording) {
    start_daemon("");
    int recorder = start_recording();
    must("profd stop");
    await_gaps(1);
    assert_number(shell("profd status").status, 1);
    must("./scripted work=30000");
    assert_resumed(recorder);
    cr_assert(!g_file_test("profd.sock", G_FILE_TEST_EXISTS));
}

Test(resuming, a_daemon_that_is_started_again_takes_the_run_over) {
    int daemon = start_daemon("");
    int recorder = start_recording();
    kill_now(daemon);
    await_gaps(1);
    start_daemon("");
    await_gaps(2);
    assert_resumed(recorder);
    must("profd status");
}

Test(resuming, an_attached_process_is_sampled_on) {
    int daemon = start_daemon("");
    int server = start("./scenes serve");
    await_file("ready");
    int recorder = start("profctl record -p %d 2>summary", server);
    wait_until(sql_integer("SELECT total(samples) FROM runs") > 0);
    kill_now(daemon);
    int64_t samples = sql_integer("SELECT samples FROM runs");
    wait_until(sql_integer("SELECT samples FROM runs") > samples);
    must("touch stop");
    assert_number(finish(recorder), 0);
    assert_text(sql("SELECT missing, incomplete FROM gaps, runs"), "samples|1");
}

Test(resuming, the_cpu_time_of_a_gap_has_a_row_so_that_the_threads_have_what_the_kernel_counted) {
    int daemon = start_daemon("");
    int recorder =
        start("profctl record -- sh -c 'kill -STOP %d; ./scenes ratio; kill -KILL %d' 2>summary", daemon, daemon);
    assert_number(finish(recorder), 0);
    int64_t kernel_ns = sql_integer("SELECT kernel_cpu_ns FROM runs");
    assert_number(sql_integer("SELECT sum(cpu_total_ns) FROM thread_stats"), kernel_ns);
    cr_assert_gt(cpu_of("[not sampled]"), kernel_ns / 10 * 9);
}
