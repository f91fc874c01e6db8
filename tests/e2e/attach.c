#include "tests/support/sampling_steps.h"

#include <signal.h>
#include <unistd.h>

SANDBOXED(attach);

static int start_server(const char *flags) {
    build_scenes("gcc", flags);
    int pid = start("./scenes serve");
    wait_until(g_file_test("ready", G_FILE_TEST_EXISTS));
    return pid;
}

static void assert_still_runs(int server) {
    must("touch stop");
    assert_number(finish(server), 0);
}

Test(attach, a_running_process_is_sampled_with_its_threads_and_left_running) {
    int server = start_server("");
    must("rm scenes && profctl record -p %d --duration 2s --label live", server);
    assert_still_runs(server);
    assert_text(sql("SELECT label, command, exit_status IS NULL, ended_at IS NOT NULL FROM runs"),
                "live|./scenes serve|1|1");
    assert_share(cpu_of("heavy_caller"), cpu_of("ratio"), 75);
    cr_assert_geq(
        sql_integer("SELECT max(wait_total_ns) FROM stack_stats WHERE stack IN ('idler', '[waiting, stack unknown]')"),
        1900000000);
    assert_selves_add_up();
}

Test(attach, ctrl_c_ends_the_recording_cleanly) {
    int server = start_server("");
    start_daemon("");
    int recorder = start("profctl record -p %d 2>summary", server);
    wait_until(shell("profctl query top functions | grep -q leaf").status == 0);
    kill(recorder, SIGINT);
    assert_number(finish(recorder), 0);
    assert_contains(must("cat summary"), "leaf");
    assert_text(sql("SELECT ended_at IS NOT NULL, incomplete FROM runs"), "1|0");
    assert_still_runs(server);
}

Test(attach, the_recording_ends_with_the_process) {
    int server = start_server("");
    int recorder = start("profctl record -p %d 2>summary", server);
    wait_until(shell("grep -q Ctrl-C summary").status == 0);
    assert_still_runs(server);
    assert_number(finish(recorder), 0);
}

Test(attach, a_process_with_the_shim_joins_the_calls_of_that_time_and_keeps_its_own_run) {
    start_daemon("");
    int server = start_server("-finstrument-functions " LINKED);
    must("profctl record -p %d --duration 1s --label visit", server);
    assert_still_runs(server);
    must("profctl sync");
    assert_text(sql("SELECT label IS NULL, sum(calls * (function = 'main')), sum(calls * (function = 'leaf')) > 0 "
                    "FROM runs JOIN function_stats ON run_id = id GROUP BY id"),
                "1|1|1\n0|0|1");
    cr_assert_leq(labs(sql_integer("SELECT sum(iif(function = 'leaf', calls, -2 * calls)) FROM function_stats "
                                   "WHERE run_id = 2 AND function IN ('leaf', 'ratio')")),
                  4);
    cr_assert_gt(sql_integer("SELECT sum(self_samples) FROM sample_stats WHERE run_id = 2 AND function = 'leaf'"), 0);
    assert_number(sql_integer("SELECT incomplete FROM runs WHERE id = 1"), 0);
}

Test(attach, what_cannot_be_recorded_is_an_error_and_no_run) {
    int server = start_server("");
    Outcome outcome = shell("profctl record --no-sample -p %d --duration 1s", server);
    assert_number(outcome.status, 1);
    assert_contains(outcome.err, "it has no shim");
    assert_number(sql_integer("SELECT count(*) FROM runs"), 0);
    assert_still_runs(server);
    assert_contains(shell("profctl record -p %d", server).err, "No such process");
}

Test(attach, the_children_that_exist_already_are_taken_in) {
    build_scenes("gcc", "");
    int parent = start("sh -c 'sh -c \"./scenes serve; true\"; true'");
    wait_until(g_file_test("ready", G_FILE_TEST_EXISTS));
    must("profctl record -p %d --duration 500ms", parent);
    assert_still_runs(parent);
    assert_text(sql("SELECT name, count(*) FROM thread_stats WHERE name GLOB 's[hc]*' GROUP BY 1"), "scenes|2\nsh|2");
    cr_assert_gt(cpu_of("heavy_caller"), 0);
}

Test(attach, several_processes_are_one_run_with_the_calls_of_each_and_it_ends_with_the_last) {
    build("gcc", "daemon/scripted.c", LINKED);
    int first = start("./scripted work=5 mark=ready1 await=go work=1");
    int second = start("./scripted fork work=5 mark=ready2 await=go work=20 end await=go work=300 reap");
    int third = start("./scripted work=5 mark=ready3 await=last work=4000");
    wait_until(shell("test -e ready1 -a -e ready2 -a -e ready3").status == 0);
    int recorder = start("profctl record -p %d,%d -p %d -p %d 2>summary", first, second, third, first);
    wait_until(shell("grep -q Ctrl-C summary").status == 0);
    must("touch go");
    assert_number(finish(first) + finish(second), 0);
    must("touch last");
    assert_number(finish(recorder), 0);
    assert_text(sql("SELECT count(*), incomplete FROM runs"), "1|0");
    assert_number(calls_of("work"), 4321);
    assert_contains(shell("profctl record -p %d,x", getpid()).err, "-p cannot be 'x'");
}
