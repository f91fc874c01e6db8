#include "tests/support/sandbox.h"

#include <signal.h>

SANDBOXED(record);

Test(record, exits_as_the_command_did) {
    assert_number(shell("profctl record -- true").status, 0);
    assert_number(shell("profctl record sh -c 'exit 42'").status, 42);
    assert_number(shell("profctl record -- sh -c 'kill -KILL $$'").status, 137);
    assert_text(sql("SELECT exit_status FROM runs WHERE ended_at IS NOT NULL ORDER BY id"), "0\n42\n137");
}

Test(record, a_command_that_cannot_run_exits_as_in_a_shell) {
    Outcome outcome = shell("profctl record -- no-such-command");
    assert_number(outcome.status, 127);
    assert_text(outcome.err, "profctl record: cannot run no-such-command: command not found\n");
    assert_number(shell("touch plain && profctl record -- ./plain").status, 126);
}

Test(record, leaves_input_output_and_arguments_alone) {
    assert_text(must("printf 'a\\nb' | profctl record -- cat"), "a\nb");
    assert_text(must("profctl record -- printf '%%s|' --help -- '' --db"), "--help|--||--db|");
}

Test(record, closed_standard_descriptors_stay_closed_for_the_command) {
    must("timeout -s KILL 60 profctl record -- sh -c '! test -e /dev/fd/0 -o -e /dev/fd/1 -o -e /dev/fd/2' "
         "<&- >&- 2>&-");
    assert_text(sql("SELECT exit_status FROM runs"), "0");
}

Test(record, a_signal_ends_the_command_and_keeps_its_calls) {
    build("gcc", "usage/phases.c", "");
    int recorder = start("profctl record ./phases 2>log");
    wait_until(g_file_test("waiting", G_FILE_TEST_EXISTS));
    kill(recorder, SIGTERM);
    assert_number(finish(recorder), 128 + SIGTERM);
    assert_number(calls_of("early"), 3);
}

Test(record, ctrl_c_ends_the_command_and_keeps_its_calls) {
    build("gcc", "usage/phases.c", "");
    int recorder = start("env --default-signal=INT setsid profctl record ./phases 2>log");
    wait_until(g_file_test("waiting", G_FILE_TEST_EXISTS));
    kill(-recorder, SIGINT);
    assert_number(finish(recorder), 128 + SIGINT);
    assert_text(sql("SELECT exit_status, incomplete FROM runs"), "130|0");
    assert_number(calls_of("early"), 3);
}

/* bash goes on with its loop if the command merely exits with 130. */
Test(record, ctrl_c_ends_a_shells_loop_of_records) {
    build("gcc", "usage/phases.c", "");
    int loop =
        start("env --default-signal=INT setsid bash -c 'for i in 1 2; do profctl record ./phases; touch go; done'"
              " 2>log");
    wait_until(g_file_test("waiting", G_FILE_TEST_EXISTS));
    kill(-loop, SIGINT);
    assert_number(finish(loop), 128 + SIGINT);
    assert_text(sql("SELECT exit_status FROM runs"), "130");
}

Test(record, waits_for_descendants_that_outlive_the_command) {
    build("gcc", "cases/nesting.c", "");
    must("profctl record -- sh -c './nesting; (while kill -0 $$; do sleep 0.02; done; ./nesting) &' >log 2>&1");
    assert_text(sql("SELECT run_id, calls FROM function_stats WHERE function = 'leaf'"), "1|2020");
}

Test(record, uses_the_running_daemon_only_for_its_own_database) {
    build("gcc", "cases/nesting.c", "");
    start_daemon("");
    const char *socket = "sh -c './nesting; echo $PROFD_SOCKET'";
    assert_text(must("profctl record -- %s", socket), g_getenv("PROFD_SOCKET"));
    must("private=$(profctl record --db other.db -- %s) && ! test -e \"${private%%/*}\"", socket);
    assert_number(calls_of("leaf"), 1010);
    assert_text(must("sqlite3 other.db 'SELECT max(calls) FROM function_stats'"), "1010");
}

Test(record, two_at_once_share_a_new_database) {
    build("gcc", "usage/phases.c", "");
    build("gcc", "cases/nesting.c", "");
    int slow = start("profctl record --label slow ./phases 2>log");
    must("profctl record --label quick -- sh -c 'until test -e waiting; do sleep 0.02; done; ./nesting' && touch go");
    assert_number(finish(slow), 0);
    assert_text(sql("SELECT label, sum(calls), exit_status, incomplete"
                    " FROM runs JOIN function_stats ON run_id = id GROUP BY 1"),
                "quick|1121|0|0\nslow|9|0|0");
}

Test(record, advice_on_counting_calls_fits_the_program) {
    assert_contains(must("profctl record true 2>&1"), "No calls were counted. To count them, add --trace.");
    must("echo 'int main(void) { for (volatile int i = 0; i < 9999999;) i++; }' >own.c && gcc own.c -o own");
    assert_contains(must("profctl record ./own 2>&1"), "add --trace, or build with the flags from 'profctl flags");
    const char *summary = must("profctl record sh -c 'i=0; while [ $i -lt 9999 ]; do i=$((i + 1)); done' 2>&1");
    cr_assert_null(strstr(summary, "No calls were counted"), "%s", summary);
}

/* A program that has the name of Node.js, and like it runs code that is in no file. */
Test(record, a_virtual_machine_gets_advice_on_names_and_none_on_compilers) {
    must("printf '%%s\\n' '#include <string.h>' '#include <sys/mman.h>' 'int main(void) {'"
         " 'for (volatile int i = 0; i < 20000000;) i++;'"
         " 'void *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);'"
         " 'memcpy(code, \"\\xff\\xcf\\x75\\xfc\\xc3\", 5); ((void (*)(int))code)(200000000); }' >jit.c && gcc jit.c "
         "-o node");
    const char *summary = must("profctl record ./node 2>&1");
    assert_contains(summary, "To see its names, run 'node --perf-basic-prof'.");
    cr_assert_null(strstr(summary, "No calls were counted"), "%s", summary);
}

Test(record, keeps_the_exit_status_when_nobody_reads_the_summary) {
    must("(env --default-signal=PIPE profctl record -- sh -c 'until test -e go; do sleep 0.02; done; exit 7' 2>&1; "
         "echo $? >status) | (exec <&-; touch go)");
    assert_text(must("cat status"), "7");
}

Test(record, under_nohup_a_hangup_does_not_end_the_wait_for_descendants) {
    build("gcc", "cases/nesting.c", "");
    must("nohup profctl record -- sh -c '(while kill -0 $$; do sleep 0.02; done; kill -HUP $PPID; sleep 0.2; "
         "./nesting) &' >log 2>&1");
    assert_number(calls_of("leaf"), 1010);
}

Test(record, works_whatever_tmpdir_is) {
    build("gcc", "cases/nesting.c", "");
    must("long=$PWD/%0100d && mkdir $long && TMPDIR=$long profctl record ./nesting", 0);
    must("TMPDIR=$PWD/missing profctl record ./nesting");
    assert_number(calls_of("leaf"), 2020);
}

Test(record, the_summary_names_the_functions_whose_hooks_cost_most_and_the_flag_works) {
    build("gcc", "workloads/calls.c", "");
    const char *summary = must("profctl record ./calls 100000000 2>&1");
    assert_contains(summary, "100% of the calls were of leaf, mid, other.");
    g_auto(GStrv) lines = g_strsplit(strstr(summary, "-finstrument-functions-exclude"), "\n", 2);
    build("gcc", "workloads/calls.c", lines[0]);
    cr_assert_null(strstr(must("profctl record ./calls 2>&1"), "The hooks took"));
    assert_text(sql("SELECT function FROM function_stats WHERE run_id = 2 AND calls"), "main");
    must("gcc -O2 \"$PROGRAMS/workloads/calls.c\" $(profctl flags --cc gcc) -o calls");
    summary = must("profctl record --overhead unlimited ./calls 1000000 2>&1");
    assert_contains(summary, "mark them PROFSHIM_SKIP");
    cr_assert_null(strstr(summary, "-finstrument-functions"), "it does nothing for these hooks: %s", summary);
    summary = must("profctl record --only '*' --overhead unlimited ./calls 1000000 2>&1");
    assert_contains(summary, "A filter hides a function, but its hooks still run.");
}

/* At one sample a second, whatever has no hooks has too few. */
Test(record, the_summary_leaves_out_chance_samples_beside_counted_functions) {
    must("echo 'int usleep(int); int main(void) { return usleep(100000); }' >doze.c && "
         "gcc -O2 doze.c $(profctl flags --cc gcc) -o doze");
    const char *summary = must("profctl record --rate 1 ./doze 2>&1");
    assert_contains(summary, " 1  main\n");
    cr_assert_null(strstr(summary, "clock_nanosleep"), "%s", summary);
    assert_contains(must("profctl query top functions --time wall"), "clock_nanosleep");
    assert_contains(summary, " idle, in main; 'profctl query top functions --time wall' shows it");
}

Test(record, the_summary_says_when_samples_are_too_few_to_rank_by) {
    must(
        "echo 'long clock(void); int main(void) { while (clock() < 150000) for (volatile int i = 0; i < 99999;) i++; }'"
        " >spin.c && gcc spin.c -o spin");
    assert_contains(must("profctl record --rate 100 ./spin 2>&1"), "Under 50 samples were taken");
    cr_assert_null(strstr(must("profctl record --rate 2000 ./spin 2>&1"), "Under 50 samples"));
}
