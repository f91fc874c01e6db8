/* Sampling by the shim's timers, with perf events refused as in a container. */
#include "tests/support/case.h"
#include "tests/support/sampling_steps.h"

#include <signal.h>

#define LATEST "run_id = (SELECT max(id) FROM runs)"

enum { MS = 1000000 };

static void enter_without_perf(void) {
    sandbox_enter();
    must("gcc \"$PROGRAMS/tools/without_perf.c\" -o without_perf");
}

TestSuite(timers, .init = enter_without_perf, .fini = sandbox_leave, .timeout = 240);

static void build_habits(const char *compiler, const char *flags) {
    must("%s -O1 -g -pthread \"$PROGRAMS/timers/habits.c\" -o habits %s", compiler, flags);
}

static int64_t latest(const char *column, const char *function) {
    return sql_integer("SELECT sum(%s) FROM function_stats WHERE " LATEST " AND function GLOB '%s'", column, function);
}

/* Each habit spends at least 150 ms of CPU time in work(). */
static void assert_unharmed_and_sampled(const char *habit) {
    Outcome outcome = shell("./without_perf profctl record -- ./habits %s", habit);
    cr_assert_eq(outcome.status, 0, "%s exited with %d: %s", habit, outcome.status, outcome.err);
    cr_assert_geq(latest("cpu_total_ns", "work"), 90 * MS, "%s: %s", habit, outcome.err);
}

static int start_daemon_without_perf(void) {
    int daemon = start("./without_perf profd run 2>>profd.log");
    wait_until(shell("profd status").status == 0);
    return daemon;
}

Test(timers, programs_that_use_signals_are_unharmed_and_sampled) {
    build_habits("gcc", "");
    assert_unharmed_and_sampled("sigprof");
    assert_unharmed_and_sampled("all_signals");
    assert_unharmed_and_sampled("tiny_signal_stack");
    assert_unharmed_and_sampled("tiny_coroutine");
    assert_unharmed_and_sampled("timer_thread");
}

Test(timers, system_calls_end_as_they_would_without_samples) {
    build_habits("gcc", "");
    assert_unharmed_and_sampled("epoll");
    assert_unharmed_and_sampled("large_reads");
    assert_unharmed_and_sampled("interrupted_reads");
}

Test(timers, programs_that_exec_or_give_up_rights_are_unharmed_and_sampled) {
    build_habits("gcc", "");
    assert_unharmed_and_sampled("exec");
    assert_unharmed_and_sampled("no_descriptors");
    assert_unharmed_and_sampled("setuid_with_threads");
    assert_unharmed_and_sampled("seccomp");
}

Test(timers, a_threads_stack_starts_at_its_own_function) {
    build_habits("gcc", "");
    assert_unharmed_and_sampled("thread");
    assert_unharmed_and_sampled("c11_thread");
    assert_text(sql("SELECT stack FROM stack_stats WHERE stack GLOB '*;work' ORDER BY run_id"),
                "in_thread;work\nin_c11_thread;in_thread;work");
}

Test(timers, threads_and_processes_shorter_than_a_period_get_their_time_and_names) {
    build_habits("gcc", "");
    assert_unharmed_and_sampled("short_threads");
    cr_assert_geq(latest("cpu_total_ns", "work"), 250 * MS); /* of 400 */
    assert_unharmed_and_sampled("short_processes");
    cr_assert_geq(latest("cpu_total_ns", "work"), 200 * MS); /* of 300 */
}

Test(timers, a_sleep_is_blocked_time_of_the_function_that_slept) {
    build_habits("gcc", "");
    assert_unharmed_and_sampled("nap");
    cr_assert_geq(latest("wait_total_ns - preempted_total_ns", "usleep"), 350 * MS);
    assert_number(latest("wait_total_ns - preempted_total_ns", "work"), 0);
}

Test(timers, programs_with_sanitizers_are_unharmed_and_sampled) {
    build_habits("gcc", "-fsanitize=thread");
    assert_unharmed_and_sampled("thread");
    build_habits("clang", "-fsanitize=address");
    assert_unharmed_and_sampled("thread");
}

Test(timers, a_stack_leads_from_c_back_into_go) {
    must("go build -o calls_c \"$PROGRAMS/names/calls_c.go\" && ./without_perf profctl record -- ./calls_c");
    assert_contains(sql("SELECT stack FROM stack_stats WHERE stack GLOB '*;in_c'"), "main.main;");
}

Test(timers, a_static_program_gets_its_time_and_a_gap_that_says_why_it_has_no_stacks) {
    build_habits("gcc", "-static");
    must("./without_perf profctl record -- ./habits plain");
    cr_assert_geq(latest("cpu_self_ns", "?not sampled?"), 140 * MS);
    assert_contains(sql("SELECT cause FROM gaps"), "'habits' did not sample itself");
}

Test(timers, without_sampling_or_with_perf_events_no_timer_is_made) {
    assert_text(must("./without_perf profctl record --no-sample -- cat /proc/self/timers"), "");
    if (shell("profctl events").status == 0)
        assert_text(must("profctl record -- cat /proc/self/timers"), "");
}

Test(timers, a_linked_program_is_sampled_under_a_running_daemon) {
    build_habits("gcc", "-finstrument-functions " LINKED);
    start_daemon_without_perf();
    must("./habits nap && profctl sync");
    assert_text(sql("SELECT sample_event FROM runs"), "cpu-timer");
    assert_number(calls_of("work"), 1);
    cr_assert_geq(latest("wait_total_ns", "usleep"), 300 * MS);
    cr_assert_geq(sql_integer("SELECT sum(total_samples) FROM sample_stats WHERE function = 'work'"), 8);
}

Test(timers, sampling_goes_on_after_the_daemon_is_killed) {
    build_habits("gcc", "");
    int daemon = start_daemon_without_perf();
    int recorder = start("./without_perf profctl record -- ./habits until_told 2>summary");
    wait_until(shell("[ -e ready ] && profctl sync").status == 0);
    kill(daemon, SIGKILL);
    finish(daemon);
    wait_until(sql_integer("SELECT count(*) FROM gaps") > 0);
    must("touch stop");
    assert_number(finish(recorder), 0);
    cr_assert_geq(latest("cpu_total_ns", "in_thread"), 90 * MS, "%s", must("cat summary"));
}

Test(timers, the_hardest_cases_keep_their_counts) {
    static const char *const files[] = {"fork_in_handler.c",     "signal_storm.c", "coroutines_preempted.c",
                                        "sigaltstack.c",         "vfork_exec.c",   "stack_overflow_caught.c",
                                        "thread_cancel_async.c", "dlopen_reuse.c", "libc_replaced.c"};
    start_daemon_without_perf();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        case_check(files[i], "gcc", "");
}
