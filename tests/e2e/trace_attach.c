/* `profctl record -p PID --trace`, on programs that were built without hooks and never had the shim. */
#include "tests/support/sandbox.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

SANDBOXED(trace_attach);

static void compile(const char *name, const char *flags) {
    must("gcc -O2 -g -pthread \"$PROGRAMS/attached/%s.c\" -o %s %s", name, name, flags);
}

static int start_ready(const char *command) {
    must("rm -f ready stop");
    int pid = start("%s", command);
    wait_until(g_file_test("ready", G_FILE_TEST_EXISTS));
    return pid;
}

static int start_obedient(const char *flags) {
    compile("obedient", flags);
    return start_ready("./obedient");
}

static int order(const char *text) { return atoi(must("echo %s >orders && cat answers", text)); }

static void end_obedient(int pid) {
    must("echo end 0 >orders");
    assert_number(finish(pid), 0);
}

static void end_busy(int pid) {
    must("touch stop");
    assert_number(finish(pid), 0);
}

/* Returns once calls count. */
static int attach(int pid, const char *options) {
    must("rm -f summary");
    int recorder = start("profctl record -p %d %s 2>summary", pid, options);
    wait_until(shell("grep -qs 'Ctrl-C\\|cannot' summary").status == 0);
    assert_contains(must("cat summary"), "Ctrl-C");
    return recorder;
}

static void detach(int recorder) {
    kill(recorder, SIGINT);
    cr_assert_eq(finish(recorder), 0, "%s", must("cat summary"));
}

/* Whether the code that the process has mapped from the file of this name is as the file has it. */
static bool code_is_untouched(int pid, const char *name) {
    g_autofree char *maps = g_strdup_printf("/proc/%d/maps", pid), *memory = g_strdup_printf("/proc/%d/mem", pid);
    uint64_t start, end, offset;
    char path[256];
    const char *line = must("grep ' r-xp .*/%s' %s", name, maps);
    cr_assert_eq(sscanf(line, "%lx-%lx %*s %lx %*s %*s %255s", &start, &end, &offset, path), 4);
    return shell("dd if=%s bs=4096 skip=%lu count=%lu status=none | cmp -s -n %lu - %s 0 %lu", memory, start / 4096,
                 (end - start) / 4096, end - start, path, offset)
               .status == 0;
}

#define CALLS "SELECT run_id, function, calls FROM function_stats WHERE calls > 0 ORDER BY 1, 2"

Test(trace_attach, each_visit_has_its_own_exact_calls_and_leaves_the_code_as_it_was) {
    int pid = start_obedient("");
    order("serve 5");
    int recorder = attach(pid, "--trace=serve --trace=work");
    cr_assert_not(code_is_untouched(pid, "obedient"));
    order("serve 1000");
    order("serve 234");
    detach(recorder);
    cr_assert(code_is_untouched(pid, "obedient"));
    order("serve 7");
    recorder = attach(pid, "--trace=work");
    order("serve 300");
    detach(recorder);
    cr_assert(code_is_untouched(pid, "obedient"));
    end_obedient(pid);
    assert_text(sql(CALLS), "1|serve|2\n1|work|1234\n2|work|300");
    assert_text(sql("SELECT sum(incomplete), sum(was_paused) FROM runs"), "0|0");
}

Test(trace_attach, a_later_visit_keeps_its_own_slow_calls_and_none_of_the_time_of_a_call_that_was_left_open) {
    int pid = start_obedient("");
    int recorder = attach(pid, "--no-sample --trace=doze --trace=linger");
    order("doze 400");
    order("linger 0");
    detach(recorder);
    recorder = attach(pid, "--no-sample --trace=doze --trace=linger");
    g_usleep(100000);
    order("doze 1");
    detach(recorder);
    end_obedient(pid);
    assert_text(sql("SELECT run_id, function, calls FROM function_stats WHERE total_ns > 0 ORDER BY 1, 2"),
                "1|doze|1\n1|linger|1\n2|doze|1");
    assert_text(sql("SELECT run_id, function, duration_ns = (SELECT max_ns FROM function_stats AS f WHERE "
                    "f.run_id = s.run_id AND f.function = s.function) FROM call_log AS s ORDER BY 1"),
                "1|doze|1\n2|doze|1");
}

/* Twice, since a commit may by chance fall between the patching and the first call. */
Test(trace_attach, samples_from_before_the_probes_do_not_make_a_timed_function_an_estimate) {
    compile("grinding", "");
    int pid = start_ready("./grinding");
    for (int run = 1; run <= 2; run++)
        must("profctl record -p %d --trace=grind --duration 200ms", pid);
    end_busy(pid);
    assert_text(sql("SELECT min(estimated) FROM function_stats WHERE function = 'grind' AND calls"), "0");
}

Test(trace_attach, waits_for_locks_are_seen_while_attached) {
    int pid = start_obedient("");
    int recorder = attach(pid, "--trace");
    order("contend 20");
    detach(recorder);
    order("contend 1");
    end_obedient(pid);
    assert_text(sql("SELECT lock, function, waits FROM wait_stats WHERE lock NOT NULL"), "table_lock|queue_up|1");
}

Test(trace_attach, a_child_is_counted_and_restored_and_one_that_was_missed_is_a_gap) {
    int pid = start_obedient("");
    int recorder = attach(pid, "--trace=work");
    int child = order("fork 50");
    order("serve 3");
    detach(recorder);
    bool is_restored = code_is_untouched(child, "obedient");
    kill(child, SIGKILL);
    cr_assert(is_restored);
    assert_text(sql(CALLS), "1|work|53");
    recorder = attach(pid, "--trace=work");
    order("spawn 9");
    detach(recorder);
    end_obedient(pid);
    assert_text(sql("SELECT incomplete FROM runs WHERE id = 1"), "0");
    assert_number(sql_integer("SELECT incomplete FROM runs WHERE id = 2"), calls_of("work") == 53);
}

Test(trace_attach, a_sleep_goes_on_with_what_is_left_of_it) {
    int pid = start_obedient("");
    must("echo doze 100000 >orders");
    wait_until(shell("grep -q '^230 ' /proc/%d/syscall", pid).status == 0);
    detach(attach(pid, "--no-sample --trace=work"));
    wait_until(shell("grep -q '^219 ' /proc/%d/syscall", pid).status == 0); /* restart_syscall, and no new sleep */
}

static const char *footprint(int pid) {
    return must("wc -l </proc/%d/maps; ls /proc/%d/fd; grep VmSize /proc/%d/status", pid, pid, pid);
}

Test(trace_attach, attaching_again_takes_no_more_memory_or_descriptors) {
    int pid = start_obedient("");
    const char *earlier = NULL;
    for (int i = 0; i < 5; i++) {
        int recorder = attach(pid, "--no-sample --trace");
        order("serve 100");
        detach(recorder);
        if (i >= 2)
            assert_text(footprint(pid), earlier);
        earlier = footprint(pid);
    }
    end_obedient(pid);
}

Test(trace_attach, threads_in_malloc_the_loader_signal_handlers_and_system_calls_notice_nothing) {
    compile("busy", "");
    static const char *const commands[] = {"./busy allocate", "./busy load", "./busy events", "./busy signals",
                                           "./busy nap compute allocate load events signals threads"};
    start_daemon("");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        int pid = start_ready(commands[i]);
        for (int visit = 0; visit < 2; visit++)
            must("profctl record -p %d --no-sample --trace --duration 30ms", pid);
        cr_assert(code_is_untouched(pid, "busy"));
        end_busy(pid);
    }
}

static int tracer_of(int pid) {
    return atoi(shell("grep -lzx -e --pid=%d /proc/[0-9]*/cmdline 2>/dev/null | cut -d/ -f3", pid).out);
}

Test(trace_attach, the_code_is_restored_when_profctl_or_the_daemon_is_killed) {
    int pid = start_obedient(""), daemon = start_daemon("");
    int recorder = attach(pid, "--trace");
    kill(daemon, SIGKILL);
    finish(daemon);
    start_daemon("");
    order("serve 10");
    kill(recorder, SIGKILL);
    finish(recorder);
    wait_until(code_is_untouched(pid, "obedient"));
    end_obedient(pid);
}

Test(trace_attach, the_program_outlives_a_tracer_that_is_killed_and_the_next_one_clears_up) {
    compile("busy", "");
    start_daemon("");
    int pid = start_ready("./busy nap signals");
    for (int i = 0; i < 8; i++) {
        int recorder = i ? start("profctl record -p %d --no-sample --trace 2>summary", pid) : attach(pid, "--trace");
        int tracer = 0;
        for (int tries = 0; tries < 1000 && !tracer; tries++)
            tracer = tracer_of(pid);
        cr_assert(tracer);
        g_usleep((gulong)g_random_int_range(0, 20000));
        kill(tracer, SIGKILL);
        kill(recorder, SIGKILL);
        finish(recorder);
    }
    wait_until(shell("profctl record -p %d --no-sample --trace=step_one --duration 10ms", pid).status == 0);
    cr_assert(code_is_untouched(pid, "busy"));
    end_busy(pid);
}

Test(trace_attach, a_process_with_hooks_and_a_run_of_its_own_gets_probes_in_a_library) {
    start_daemon("");
    int pid = start_obedient("-finstrument-functions " LINKED);
    int recorder = attach(pid, "--trace=libc.so.6:fscanf --trace=libc.so.6:fclose");
    order("serve 20");
    detach(recorder);
    cr_assert(code_is_untouched(pid, "libc.so"));
    end_obedient(pid);
    assert_text(sql("SELECT function, calls FROM function_stats WHERE run_id = 2 AND function IN ('work', 'fclose') "
                    "ORDER BY 1"),
                "fclose|1\nwork|20");
}

static void assert_refused(int pid, const char *options, const char *reason) {
    Outcome outcome = shell("profctl record -p %d %s --duration 10ms", pid, options);
    assert_contains(outcome.err, reason);
    cr_assert_neq(outcome.status, 0);
}

static void assert_only_sampled(int pid, const char *remark) {
    assert_contains(must("profctl record -p %d --trace --duration 10ms 2>&1", pid), remark);
}

Test(trace_attach, what_cannot_be_traced_is_left_alone_with_the_reason) {
    int pid = start_obedient("");
    assert_refused(pid, "--trace=wrok", "work");
    assert_number(shell("grep -q profshim /proc/%d/maps", pid).status, 1);
    int recorder = attach(pid, "--trace=work");
    assert_refused(pid, "--trace=work", "another 'profctl record' is tracing it");
    detach(recorder);
    end_obedient(pid);
    must("gcc \"$PROGRAMS/harm/refuse.c\" -o refuse");
    assert_only_sampled(pid = start_ready("./refuse 999 ./obedient"), "only sampled: it has a seccomp filter");
    end_obedient(pid);
    assert_only_sampled(pid = start_obedient("-static"), "only sampled: it is linked statically");
    end_obedient(pid);
}

#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

Test(trace_attach, root_traces_another_users_process_and_that_user_only_their_own) {
    if (geteuid() != 0 || shell("grep -qs '[1-3]' /proc/sys/kernel/yama/ptrace_scope").status == 0)
        cr_skip_test("needs root, and ptrace for all");
    compile("obedient", "");
    must("mkdir own && cp -a " TEST_PREFIX "/bin " TEST_PREFIX "/lib . && chmod 777 . own");
    int pid = start_ready(AS_NOBODY "./obedient");
    must("rm -f summary");
    int recorder = start("bin/profctl record -p %d --trace=work 2>summary", pid);
    wait_until(shell("grep -qs Ctrl-C summary").status == 0);
    order("serve 12");
    detach(recorder);
    assert_text(sql(CALLS), "1|work|12");
    const char *as_user = AS_NOBODY "env -i HOME=$PWD/own bin/profctl";
    must("rm summary");
    recorder = start("%s record -p %d --trace=work 2>summary", as_user, pid);
    wait_until(shell("grep -qs Ctrl-C summary").status == 0);
    order("serve 34");
    detach(recorder);
    assert_text(must("%s sql 'SELECT calls FROM function_stats WHERE calls > 0' | tail -1 | tr -d ' '", as_user), "34");
    assert_contains(shell("%s record -p %d --trace --duration 10ms", as_user, start("sleep 100")).err,
                    "run profctl as root");
    end_obedient(pid);
}
