/* Lists that lead with work, on a written-down run. */
#include "tests/support/query_steps.h"

SANDBOXED(work_time);

/* In app, main runs compute for 300 ms, which calls the kernel for 100 ms. A second thread, pool, runs job for 100 ms,
 * waits 100 ms for a lock in it, and is idle for 2 s. A third, spare, is only idle, for 1 s. */
static void write_run(const char *host) {
    sandbox_skip_audit();
    must("profctl record --no-sample --tag site=%s true", host);
    edit_database(
        "CREATE TEMP TABLE given (n, parent, name, module, total, self, wait_total, wait);"
        "INSERT INTO given VALUES (1, 0, 'main', 1, 400, 0, 0, 0), (2, 1, 'compute', 1, 400, 300, 0, 0),"
        " (3, 2, 'do_fault', 3, 100, 100, 0, 0), (4, 0, 'worker', 1, 3200, 0, 3100, 0),"
        " (5, 4, 'job', 1, 200, 100, 100, 0), (6, 5, 'pthread_mutex_lock', 2, 100, 100, 100, 100),"
        " (7, 4, 'pthread_cond_wait', 2, 3000, 3000, 3000, 3000);"
        "CREATE TEMP TABLE r AS SELECT max(id) AS run, 10 * max(id) AS base FROM runs;"
        "INSERT INTO modules (run_id, id, build_id, name) SELECT run, base + column1, column2, column2"
        " FROM r, (VALUES (1, 'app'), (2, 'libc.so.6'), (3, '[kernel]'));"
#define FIGURES                                                                                                       \
    "calls, estimated, self_estimated, sampled, total_ns, self_ns, wait_total_ns, wait_self_ns, preempted_total_ns, " \
    "preempted_self_ns"
#define VALUES "0, 1, 1, 1, total * 1e6, self * 1e6, wait_total * 1e6, wait * 1e6, 0, 0 FROM r, given"
        "INSERT INTO functions (run_id, id, module_id, address, name, inline_shift_ns, " FIGURES ")"
        " SELECT run, base + n, base + module, n, name, 0, " VALUES ";"
        "INSERT INTO stacks (run_id, id, parent_id, function_id, " FIGURES ")"
        " SELECT run, base + n, iif(parent, base + parent, 0), base + n, " VALUES ";"
        "INSERT INTO edges (run_id, id, caller_id, callee_id, file, line, calls, total_ns, estimated, sampled)"
        " SELECT run, base + n, iif(parent, base + parent, 0), base + n, '', 0, 0, total * 1e6, 1, 1 FROM r, given;"
        "INSERT INTO threads (run_id, id, pid, tid, name, is_first, partial, calls, total_ns, wait_total_ns,"
        " preempted_total_ns, estimated) SELECT run, base + column1, 1, column1, column2, column1 = 1, 0, 0,"
        " column3 * 1e6, column4 * 1e6, 0, 1"
        " FROM r, (VALUES (1, 'app', 400, 0), (2, 'pool', 2200, 2100), (3, 'spare', 1000, 1000));"
        "INSERT INTO shares (run_id, subject, subject_id, thread_id, calls, total_ns, self_ns)"
        " SELECT run, subject, base + column2, base + column1, 0, column3 * 1e6, column4 * 1e6"
        " FROM r, (SELECT 0 AS subject UNION SELECT 1 UNION SELECT 2), (VALUES (2, 4, 2200, 0), (2, 5, 200, 100),"
        " (2, 6, 100, 100), (2, 7, 2000, 2000), (3, 4, 1000, 0), (3, 7, 1000, 1000));"
        "UPDATE run_records SET sample_event = 'cpu-clock', sample_rate_hz = 1000, duration_ns = 2.2e9"
        " WHERE id = (SELECT run FROM r)");
}

Test(work_time, the_top_list_leads_with_work_and_gives_idle_time_one_line) {
    write_run("a");
    Outcome top = shell("profctl query top functions");
    assert_text(top.out, "  Total  Total%     Self  Self%  Blocked  Function\n"
                         "~400 ms   66.7%  ~300 ms  50.0%     0 ns  compute\n"
                         "~100 ms   16.7%  ~100 ms  16.7%     0 ns  do_fault\n"
                         "~200 ms   33.3%  ~100 ms  16.7%     0 ns  job\n"
                         "~100 ms   16.7%  ~100 ms  16.7%  ~100 ms  pthread_mutex_lock\n");
    assert_text(top.err,
                "run 1: 4 of 6 functions shown; 100% is ~600 ms of work, summed over threads; ~ is an estimate\n"
                "left out: ~3.00 s idle, in worker; --time wall shows it\n");
    assert_text(csv("top functions --time wall --limit 1", "3,9,28"), "pthread_cond_wait,3000000000,0.833333");
    assert_text(sorted_csv("top functions --time cpu", "3"), "compute\ndo_fault\njob\nmain\nworker");
}

Test(work_time, a_script_still_gets_every_row_and_wall_times) {
    write_run("a");
    assert_text(csv("top functions --match 'pthread_c*'", "3,8,9,23-"),
                "pthread_cond_wait,3000000000,3000000000,3000000000,3000000000,0,0,0.0,0.0");
    assert_text(csv("top functions --match 'pthread_c*' --time work", "3"), "");
    assert_text(csv("tree --match worker", "3,6,11,13"), "worker,3200000000,3000000000,200000000");
}

Test(work_time, every_list_gives_a_function_the_same_time_and_share) {
    write_run("a");
    static const char *const questions[] = {"top functions --match worker",
                                            "stacks --match worker",
                                            "tree --match worker",
                                            "tree worker --depth 1",
                                            "callers worker",
                                            "threads --match '*' --limit 2",
                                            "threads --limit 2"};
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++)
        assert_text(must("profctl query %s | tail -1 | cut -c-15 | tr -s ' '", questions[i]), "~200 ms 33.3%");
    assert_text(csv("callees worker --time work", "3"), "job");
    assert_text(must("profctl export --format folded --time work | grep worker"),
                "worker;job 100000000\nworker;job;pthread_mutex_lock 100000000");
}

Test(work_time, threads_and_groups_have_their_own_part_of_the_idle_time) {
    write_run("a");
    assert_text(csv("threads --time work", "5"), "app\npool");
    assert_text(csv("tree --thread pool --limit 1", "3,11,13,15"), "worker,2000000000,200000000,1.0");
    assert_contains(remarks("top functions --thread spare"),
                    "0 of 0 functions shown; only thread 'spare'\nleft out: ~1.00 s idle");
    write_run("b");
    assert_text(sorted_csv("threads --sum --time work", "5,16-"),
                "app,0,400000000,0.333333\napp,0,400000000,0.333333\n"
                "pool,2000000000,200000000,0.166667\npool,2000000000,200000000,0.166667");
    edit_database(
        "UPDATE stacks SET total_ns = total_ns + 1e9, wait_total_ns = wait_total_ns + 1e9,"
        " self_ns = self_ns + (id = 27) * 1e9, wait_self_ns = wait_self_ns + (id = 27) * 1e9 WHERE id IN (24, 27);"
        "UPDATE functions SET (total_ns, self_ns, wait_total_ns, wait_self_ns) ="
        " (SELECT total_ns, self_ns, wait_total_ns, wait_self_ns FROM stacks WHERE id = functions.id)");
    assert_text(csv("top functions --by site --sort total --match worker", "7,9"), "200000000,200000000");
    assert_text(csv("top functions --by site --sort total --match worker --time wall", "7,9"), "3200000000,4200000000");
}

Test(work_time, modules_divide_the_whole) {
    write_run("a");
    assert_text(must("profctl query top modules"), "   Self  Self%  Blocked  Module\n"
                                                   "~400 ms  66.7%     0 ns  app\n"
                                                   "~100 ms  16.7%     0 ns  [kernel]\n"
                                                   "~100 ms  16.7%  ~100 ms  libc.so.6");
    assert_text(csv("top modules --time cpu", "2,7,13"), "app,400000000,0.8\n[kernel],100000000,0.2");
    assert_text(csv("top modules --thread pool --match 'pthread*'", "2,5,12"), "libc.so.6,2100000000,100000000");
    write_run("b");
    assert_text(csv("top modules --sum --time wall --limit 1", "2,5"), "libc.so.6,6200000000");
}

Test(work_time, idle_threads_do_not_hide_the_cost_of_the_hooks) {
    write_run("a");
    edit_database("UPDATE run_records SET overhead_ns = 500e6");
    assert_contains(remarks("top functions"), "about 500 ms in profd's probes, which is 50% of the running time");
}

Test(work_time, names_fit_a_terminal_only_and_namesakes_are_told_apart) {
    write_run("a");
    edit_database("UPDATE functions SET name = 'db::Table<std::pair<long, long>, 4096>::Get(db::Options const&, long)'"
                  " WHERE name = 'compute'; UPDATE functions SET name = 'read' WHERE name IN ('job', 'do_fault')");
    const char *screen =
        must("script -qec 'stty cols 70; profctl query top functions 2>/dev/null' /dev/null | cut -c43- | tr -d '\\r'");
    assert_text(screen, "Function\ndb::Table::Get\npthread_mutex_lock\n[kernel]:read\napp:read");
    assert_contains(must("profctl query top functions"), "4096>::Get(db::Options const&, long)\n");
    assert_text(csv("callers '[kernel]:read'", "2"), "\"db::Table<std::pair<long");
    assert_text(csv("top functions --match app:read", "8"), "200000000");
}
