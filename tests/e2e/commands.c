/* Each process's command, and `profctl query top commands`. */
#include "tests/support/query_steps.h"

SANDBOXED(commands);

/* The `sh -c` lasts long enough for its arguments to be read, since it waits until they are stored. */
static void record_script(const char *launcher) {
    cr_assert(g_file_set_contents(
        "script",
        "for i in 1 2 3 4 5 6 7 8 9 10 11 12; do grep -q x /dev/null; done\n"
        "exec sh -c 'until sqlite3 -cmd \".timeout 9000\" $PROFD_DB \"SELECT command FROM process_commands\" 2>&1 |"
        " grep -q \"secre[t]$\"; do sleep 0.05; done' --password=secret\n",
        -1, NULL));
    must("%s profctl record -- sh script", launcher);
    assert_text(sql("SELECT DISTINCT program FROM process_commands WHERE command GLOB 'sh -c * --password=secret'"),
                "sh");
    cr_assert_geq(sql_integer("SELECT sum(processes) FROM process_commands WHERE program = 'grep'"), 13);
    assert_number(sql_integer("SELECT sum(cpu_ns) FROM process_commands"), sql_integer("SELECT on_cpu_ns FROM runs"));
}

Test(commands, commands_are_kept_after_fork_and_exec_and_are_shared_without_arguments) {
    record_script("");
    must("profctl export --format db -o shared.db && profctl merge --db merged.db \"$PROFD_DB\"");
    assert_text(must("grep -ac secret shared.db || true"), "0");
    const char *rows = must("profctl query top commands --format csv | cut -d, -f2-");
    assert_contains(rows, "secret");
    assert_text(must("profctl query top commands --db merged.db --since 0s --format csv | cut -d, -f2-"), rows);
}

Test(commands, so_they_are_where_perf_events_are_refused) {
    must("gcc \"$PROGRAMS/tools/without_perf.c\" -o without_perf");
    record_script("./without_perf");
}

Test(commands, a_program_with_hooks_tells_its_own) {
    build("gcc", "queries/crew.c", "-pthread");
    must("profctl record --no-sample ./crew 'a b'");
    assert_text(csv("top commands", "2-5"), "crew,./crew 'a b',2,");
    assert_text(sql("SELECT count(*) FROM thread_stats JOIN process_commands USING (command_id, pid)"), "4");
}

Test(commands, small_processes_of_one_program_share_a_row) {
    must("profctl record --no-sample true && profctl record --no-sample true");
    edit_database(
        "UPDATE run_records SET sample_event = 'cpu-clock';"
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100)"
        " INSERT INTO commands (run_id, pid, program, command, processes, cpu_ns)"
        " SELECT r.id, i, 'grep', iif(i % 2, 'grep x ' || i, NULL), 1, 2e6 FROM n, runs AS r;"
        "INSERT INTO commands (run_id, pid, program, command, processes, cpu_ns)"
        " VALUES (2, 201, 'cc1', 'cc1 a.c', 1, 5e8), (2, 202, 'cc1', 'cc1 b.c', 1, 3e8);"
        "INSERT INTO threads (run_id, pid, tid, name, is_first, partial, calls, total_ns, wait_total_ns,"
        " preempted_total_ns, estimated, command_id) SELECT run_id, pid, pid, program, 0, 0, 0, cpu_ns, 0, 0, 1, id"
        " FROM commands");
    assert_text(must("profctl query top commands | tr -s ' ' | sed 's/^ //; s/ $//'"),
                "CPU Share Processes PID Command\n500 ms 50.0% 1 201 cc1 a.c\n300 ms 30.0% 1 202 cc1 b.c\n"
                "200 ms 20.0% 100 - grep [various arguments]");
    assert_text(csv("top commands --run 1,2", "2,4,5"), "cc1,1,500000000\ngrep,200,400000000\ncc1,1,300000000");
    assert_text(must("profctl query threads | sed 1d | wc -l"), "3");
    assert_contains(must("profctl query threads"), "grep [100 threads]");
    assert_contains(must("profctl query threads"), "cc1 b.c");
    assert_text(must("profctl query threads --limit 0 | sed 1d | wc -l"), "102");
    assert_text(must("profctl query threads --format csv | sed 1d | wc -l"), "102");
    edit_database("UPDATE commands SET command = 'cc1 -quiet -imultiarch x86_64-linux-gnu -o a.s src/a.c'"
                  " WHERE pid = 201");
    must("script -qec 'stty cols 60; profctl query top commands' /dev/null | tr -d '\\r' >screen");
    assert_text(must("awk 'length > 60' screen"), "");
    assert_contains(must("grep 201 screen"), "a.c");
}

Test(commands, the_summary_points_to_them_where_no_one_process_did_the_work) {
    const char *hint = "processes ran; 'profctl query top commands'";
    assert_contains(shell("profctl record sh -c 'for i in $(seq 20); do seq 200000 >/dev/null; done'").err, hint);
    cr_assert_null(strstr(shell("profctl record seq 3").err, hint));
}
