/* Each test's program has a name that no other process has. */
#include "tests/support/daemon_steps.h"
#include "tests/support/sampling_steps.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

SANDBOXED(watch);

typedef struct {
    int pid, orders;
    int number, answers;
} Service;

static const char *name;

static const char *text(const char *format, ...) G_GNUC_PRINTF(1, 2);
static const char *text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *made = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_intern_string(made);
}

static void build_service(void) {
    name = text("w%08x", g_random_int());
    must("gcc -O2 -g \"$PROGRAMS/watched/service.c\" -o %s", name);
}

static void configure(const char *lines) {
    must("mkdir -p \"$XDG_CONFIG_HOME/profd\" && printf '[profd]\\n%s\\n' >\"$XDG_CONFIG_HOME/profd/profd.conf\"",
         lines);
}

static bool read_answer(const Service *service, int64_t *cpu_ns) {
    g_autofree char *all = NULL;
    g_file_get_contents(text("answers%d", service->number), &all, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(all, "\n", -1);
    if ((int)g_strv_length(lines) <= service->answers)
        return false;
    *cpu_ns = 1000 * g_ascii_strtoll(lines[service->answers - 1], NULL, 10);
    return true;
}

/* Returns its CPU time so far. */
static int64_t await_answer(Service *service) {
    int64_t cpu_ns = 0;
    service->answers++;
    wait_until(read_answer(service, &cpu_ns));
    return cpu_ns;
}

static int64_t tell(Service *service, const char *order) {
    dprintf(service->orders, "%s\n", order);
    return await_answer(service);
}

static Service start_service(const char *command) {
    static int count;
    Service service = {.number = ++count};
    must("mkfifo orders%d && touch answers%d", count, count);
    service.orders = open(text("orders%d", count), O_RDWR | O_CLOEXEC);
    service.pid = start("%s <orders%d >answers%d", command, count, count);
    await_answer(&service);
    return service;
}

static void stop_service(const Service *service) {
    close(service->orders);
    assert_number(finish(service->pid), 0);
}

static const char *watches(void) {
    must("profctl sync");
    return sql("SELECT name, kind, processes FROM watches ORDER BY name");
}

/* A thread's last moments are known only from a clock that also counts what a hypervisor takes. */
static void assert_cpu(int64_t expected_ns) {
    must("profctl sync");
    int64_t stored_ns = sql_integer("SELECT sum(on_cpu_ns) FROM runs");
    cr_assert(stored_ns > expected_ns * 85 / 100 && stored_ns < expected_ns * 125 / 100, "%ld ns, not %ld", stored_ns,
              expected_ns);
}

static int descriptors_of_events(int daemon) {
    return (int)g_ascii_strtoll(shell("ls -l /proc/%d/fd | grep -c perf_event", daemon).out, NULL, 10);
}

Test(watch, a_running_service_is_sampled_on_and_off_the_cores_with_its_children) {
    build_service();
    start_daemon("");
    Service service = start_service(text("./%s", name));
    int64_t before_ns = tell(&service, "work 300");
    assert_text(must("profctl watch %s", name), text("watching %s: 1 process now", name));
    assert_text(must("profctl watch %s", name), text("already watching %s: 1 process now", name));
    tell(&service, "work 400");
    assert_cpu(tell(&service, "children 40 10") - before_ns);
    assert_text(sql("SELECT label = '%s', is_watched, sample_rate_hz, ended_at IS NULL, incomplete FROM runs", name),
                "1|1|19|1|0");
    cr_assert_gt(cpu_of("work"), 300000000);
    cr_assert_gt(column_of("wait_total_ns", "await_order"), 0);
    assert_selves_add_up();
    assert_contains(must("profctl watch"), text("1        1  %s  name %s", name, name));
    assert_contains(must("profctl unwatch %s", name), "no longer watching");
    assert_text(watches(), "");
    assert_text(sql("SELECT ended_at IS NOT NULL, incomplete FROM runs"), "1|0");
    stop_service(&service);
}

Test(watch, a_service_that_starts_later_and_again_keeps_one_run_and_all_its_time) {
    build_service();
    int daemon = start_daemon("");
    assert_contains(must("profctl watch %s", name), "no process now");
    int descriptors = descriptors_of_events(daemon);
    int64_t cpu_ns = 0;
    for (int life = 0; life < 2; life++) {
        Service service = start_service(text("./%s", name));
        tell(&service, "work 150");
        assert_text(watches(), text("%s|name|1", name));
        cpu_ns += tell(&service, "work 150");
        stop_service(&service);
        assert_text(watches(), text("%s|name|0", name));
    }
    assert_cpu(cpu_ns);
    assert_number(sql_integer("SELECT count(*) FROM runs"), 1);
    assert_number(descriptors_of_events(daemon), descriptors);
}

Test(watch, a_watch_outlives_a_stop_and_a_kill_of_profd_and_both_gaps_are_marked) {
    build_service();
    Service service = start_service(text("./%s", name));
    int daemon = start_daemon("");
    must("profctl watch %s && profd stop", name);
    assert_number(finish(daemon), 0);
    assert_contains(shell("profctl watch").err, "no daemon is running");
    must("profctl record true");
    daemon = start_daemon("");
    assert_text(watches(), text("%s|name|1", name));
    kill_now(daemon);
    start_daemon("");
    assert_text(watches(), text("%s|name|1", name));
    assert_text(sql("SELECT ended_at IS NOT NULL, cause, end_ns = duration_ns FROM runs LEFT JOIN gaps ON run_id = id"
                    " WHERE is_watched ORDER BY id"),
                "1||\n1|profd was not running|1\n1||\n1|profd was not running|1\n0||");
    assert_text(sql("SELECT DISTINCT lead(started_at_ns) OVER (ORDER BY id) - started_at_ns - duration_ns"
                    " FROM run_records WHERE is_watched"),
                "0\n");
    stop_service(&service);
}

Test(watch, runs_rotate_with_no_time_lost_or_doubled) {
    build_service();
    Service service = start_service(text("./%s", name));
    configure(text("watch = %s\\nwatch-rotate = 1\\nwatch-rate = 97", name));
    start_daemon("");
    assert_text(watches(), text("%s|name|1", name));
    int64_t before_ns = tell(&service, ""), after_ns = 0;
    wait_until((after_ns = tell(&service, "work 60"), g_usleep(200000), watches(),
                sql_integer("SELECT count(*) FROM runs") >= 3));
    assert_contains(shell("profctl unwatch %s", name).err, "profd.conf says so");
    must("profd stop");
    cr_assert_float_eq((double)sql_integer("SELECT sum(on_cpu_ns) FROM runs"), (double)(after_ns - before_ns), 5e6);
    assert_text(
        sql("SELECT DISTINCT lead(started_at_ns) OVER (ORDER BY id) - started_at_ns - duration_ns FROM run_records"),
        "0\n");
    assert_text(sql("SELECT DISTINCT sample_rate_hz, incomplete FROM runs"), "97|0");
    configure("");
    start_daemon("");
    assert_text(watches(), "");
    stop_service(&service);
}

Test(watch, a_process_belongs_to_its_most_particular_watch_and_a_pids_watch_ends_with_it) {
    build_service();
    start_daemon("");
    Service service = start_service(text("./%s", name));
    must("profctl watch %s && profctl watch -p %d --label one", name, service.pid);
    assert_text(watches(), text("one|pid|1\n%s|name|0", name));
    must("profctl unwatch one");
    assert_text(watches(), text("%s|name|1", name));
    must("profctl unwatch %s && profctl watch -p %d", name, service.pid);
    assert_text(watches(), text("%s|pid|1", name));
    stop_service(&service);
    assert_text(watches(), "");
    assert_number(sql_integer("SELECT count(*) FROM runs WHERE ended_at IS NULL"), 0);
}

Test(watch, a_child_with_a_watch_of_its_own_is_still_sampled_when_its_parents_has_ended) {
    build_service();
    start_daemon("");
    must("mkfifo go && printf 'echo 0; read line <go; ./%s; exit' >parent", name);
    Service service = start_service("sh parent");
    must("profctl watch -p %d --label parent && profctl watch %s && echo >go", service.pid, name);
    await_answer(&service);
    assert_text(watches(), text("parent|pid|1\n%s|name|1", name));
    must("profctl unwatch -p %d", service.pid);
    tell(&service, "work 300");
    assert_text(watches(), text("%s|name|1", name));
    cr_assert_gt(cpu_of("work"), 200000000);
    stop_service(&service);
}

Test(watch, all_gives_each_service_its_own_label) {
    if (shell("unshare --pid --fork --mount-proc true").status != 0)
        cr_skip_test("needs a PID namespace");
    if (shell("grep -q '[.]service$' /proc/self/cgroup").status == 0)
        cr_skip_test("all that this test starts is one service's");
    must("cp /bin/sleep first && cp /bin/sleep second && unshare --pid --fork --mount-proc sh -ec 'profd start;"
         " ./first 99 & profctl watch --all; ./second 99 & until [ $(cat /proc/$!/comm) = second ]; do :; done;"
         " profctl sync; profd stop'");
    assert_text(sql("SELECT label FROM runs WHERE label IN ('first', 'second', 'all') ORDER BY 1"), "first\nsecond");
}

Test(watch, a_cgroup_and_a_unit_bring_in_what_is_beneath_them) {
    build_service();
    const char *folder = must("echo $(findmnt -nt cgroup2 -o TARGET | head -1)/%s.service", name);
    if (!g_str_has_prefix(folder, "/sys/fs/cgroup/") || shell("mkdir -p %s/worker", folder).status != 0)
        cr_skip_test("needs a cgroup of its own");
    start_daemon("");
    Service service = start_service(text("sh -c 'echo $$ >%s/worker/cgroup.procs && exec ./%s'", folder, name));
    const char *answers =
        shell("profctl watch --cgroup %s && profctl unwatch %s && profctl watch --unit %s", folder, name, name).out;
    stop_service(&service);
    must("rmdir %s/worker %s", folder, folder);
    assert_text(answers, text("watching %1$s: 1 process now\nno longer watching %1$s; its runs are kept\n"
                              "watching %1$s: 1 process now\n",
                              name));
}

Test(watch, an_ordinary_user_watches_their_own_process_and_is_told_the_unit_for_anothers) {
    if (geteuid() != 0 || shell("[ $(cat /proc/sys/kernel/perf_event_paranoid) -le 2 ]").status != 0)
        cr_skip_test("needs root, and perf events for ordinary users");
    build_service();
    must("cp -r '" TEST_PREFIX "/bin' . && chmod -R a+rwX .");
    const char *as_nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups";
    Service roots = start_service(text("./%s", name));
    start("%s bin/profd run 2>profd.log", as_nobody);
    wait_until(shell("profd status").status == 0);
    Outcome refused = shell("%s bin/profctl watch %s", as_nobody, name);
    assert_number(refused.status, 1);
    assert_contains(refused.err, "systemctl enable --now profd.service");
    Service own = start_service(text("%s ./%s", as_nobody, name));
    int64_t before_ns = tell(&own, "");
    Outcome partly = shell("%s bin/profctl watch %s", as_nobody, name);
    assert_contains(partly.out, "1 process now");
    assert_contains(partly.err, "1 more cannot be watched");
    assert_cpu(tell(&own, "work 400") - before_ns);
    cr_assert_gt(cpu_of("work"), 200000000);
    assert_text(sql("SELECT missing, cause LIKE '%%another user%%' FROM gaps"), "samples|1");
    stop_service(&own);
    stop_service(&roots);
}

Test(watch, what_cannot_be_done_is_refused_with_its_remedy) {
    build_service();
    assert_contains(shell("profctl watch %s", name).err, "profd start");
    assert_contains(shell("profctl watch").err, "nothing is watched");
    assert_number(shell("profctl watch %s %s", name, name).status, 2);
    assert_number(shell("profctl watch ''").status, 2);
    assert_number(shell("profctl unwatch").status, 2);
    must("gcc \"$PROGRAMS/tools/without_perf.c\" -o without_perf");
    start("./without_perf profd run 2>profd.log");
    wait_until(shell("profd status").status == 0);
    assert_contains(shell("profctl watch %s", name).err, "seccomp");
    assert_contains(shell("profctl watch -p 2147483647").err, "no process");
    assert_contains(shell("profctl unwatch %s", name).err, "there is no watch");
    configure("watch-rate = 0");
    assert_contains(shell("profctl watch").err, "watch-rate cannot be '0'");
}
