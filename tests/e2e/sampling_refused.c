/* Sampling without privileges, and with less and less allowed. */
#include "tests/support/sampling_steps.h"

#include <signal.h>
#include <unistd.h>

SANDBOXED(sampling_refused);

/* Root runs the command as nobody, from a copy of the installation that nobody can reach. */
static Outcome as_ordinary_user(const char *command) {
    must("cp -r '" TEST_PREFIX "' copy && chmod -R a+rwX .");
    const char *become = geteuid() == 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups" : "";
    Outcome outcome = shell("PATH=$PWD/copy/bin:$PATH %s sh -c '%s'", become, command);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    return outcome;
}

static int paranoia(void) { return (int)g_ascii_strtoll(must("cat /proc/sys/kernel/perf_event_paranoid"), NULL, 10); }

Test(sampling_refused, an_ordinary_user_gets_stacks_and_is_told_what_the_kernel_withholds) {
    build_scenes("gcc", "");
    const char *summary = as_ordinary_user("profctl record -- ./scenes naps").err;
    if (paranoia() > 2 && strstr(summary, "kernel.perf_event_paranoid=2"))
        cr_skip_test("this kernel forbids perf events to ordinary users");
    assert_share(cpu_of("heavy_caller"), cpu_of("ratio"), 75);
    cr_assert_geq(sql_integer("SELECT sum(wait_self_ns) FROM function_stats"), 590000000);
    cr_assert_eq(strstr(summary, "kernel.perf_event_paranoid=1") != NULL, paranoia() >= 2);
}

Test(sampling_refused, with_hooks_an_ordinary_users_waits_go_to_the_shadow_stack) {
    build_scenes("gcc", "-finstrument-functions");
    if (strstr(as_ordinary_user("profctl record -- ./scenes naps").err, "kernel.perf_event_paranoid=2"))
        cr_skip_test("this kernel forbids perf events to ordinary users");
    cr_assert_geq(column_of("wait_total_ns", "long_nap"), 300000000);
    cr_assert_geq(column_of("wait_total_ns", "short_naps"), 120000000);
    assert_text(sql("SELECT function FROM function_stats WHERE wait_total_ns > total_ns"), "");
}

Test(sampling_refused, a_small_locked_memory_limit_gets_smaller_buffers_or_tracing_alone) {
    build_scenes("gcc", "-finstrument-functions");
    const char *summary = as_ordinary_user("ulimit -l 0; profctl record -- ./scenes ratio").err;
    assert_number(calls_of("leaf"), 200);
    if (!strstr(summary, "kernel.perf_event_paranoid=2") && paranoia() >= 0)
        assert_contains(summary, "ulimit -l");
}

Test(sampling_refused, under_a_seccomp_filter_timers_sample_and_the_cause_is_named) {
    build_scenes("gcc", "-finstrument-functions");
    must("gcc \"$PROGRAMS/tools/without_perf.c\" -o without_perf");
    Outcome outcome = shell("./without_perf profctl record --event page-faults -- ./scenes ratio 10");
    assert_number(outcome.status, 0);
    assert_contains(outcome.err, "seccomp");
    assert_text(sql("SELECT sample_event FROM runs"), "cpu-timer");
    assert_number(calls_of("leaf"), 20);
    assert_contains(shell("./without_perf profctl events").err, "no event can be opened");
}

Test(sampling_refused, samples_that_a_paused_daemon_loses_are_counted_and_shown) {
    build_scenes("gcc", "");
    int daemon = start_daemon("");
    const char *summary =
        shell("profctl record -- sh -c 'kill -STOP %d; ./scenes ratio 600; kill -CONT %d; ./scenes ratio'", daemon,
              daemon)
            .err;
    assert_contains(summary, "samples lost");
    cr_assert_gt(sql_integer("SELECT lost_samples FROM runs"), 0);
}

Test(sampling_refused, samples_lost_at_the_very_end_are_counted_too) {
    if (shell("[ $(uname -r | cut -d. -f1) -ge 6 ]").status != 0)
        cr_skip_test("this kernel tells of a loss only with the next record");
    build_scenes("gcc", "");
    int daemon = start_daemon("");
    int recorder = start("profctl record -- sh -c 'kill -STOP %d; ./scenes ratio 600; echo $$ >pid' 2>summary", daemon);
    wait_until(shell("[ -s pid ] && [ ! -e /proc/$(cat pid) ]").status == 0);
    kill(daemon, SIGCONT);
    assert_number(finish(recorder), 0);
    assert_contains(must("cat summary"), "samples lost");
}
