/* An ordinary user's locked memory, shared among many cores or many recorders. */
#include "tests/support/sampling_steps.h"

#include <unistd.h>

static void set_up(void) {
    sandbox_enter();
    must("gcc -shared -fPIC \"$PROGRAMS/tools/pretend_cpus.c\" -o pretend_cpus.so");
    must("gcc -O2 -g \"$PROGRAMS/sampled/wide_frame.c\" -o wide_frame");
    must("cp -r '" TEST_PREFIX "' copy && chmod -R a+rwX .");
    if (geteuid() != 0 || shell("[ $(cat /proc/sys/kernel/perf_event_paranoid) -le 2 ]").status != 0 ||
        shell("ulimit -l 8192 && [ $(cat /sys/devices/system/cpu/online) = 0-$(($(nproc) - 1)) ]").status != 0)
        cr_skip_test("this needs root, perf events for ordinary users, and two cores or more that are all usable");
}

TestSuite(large_machines, .init = set_up, .fini = sandbox_leave, .timeout = 240);

/* Each test has a user, and so an allowance of locked memory, of its own. */
static void as_new_user(int locked_kb, const char *command) {
    must("ulimit -l %d && PATH=$PWD/copy/bin:$PATH setpriv --reuid %d --regid 65534 --clear-groups sh -c '%s'",
         locked_kb, 1000000 + getpid(), command);
}

static void record_on_machine(int possible, const char *online, const char *command) {
    must("echo %s >online", online);
    as_new_user(8192, must("echo \"REAL_CPUS=$(nproc) POSSIBLE_CPUS=%d LD_PRELOAD=$PWD/pretend_cpus.so %s\"", possible,
                           command));
}

static void assert_stacks_are_whole(int runs) {
    assert_number(sql_integer("SELECT count(*) FROM runs WHERE sampling_note LIKE '%%none%%'"), 0);
    assert_text(sql("SELECT stack, count(*) FROM stack_stats WHERE stack LIKE '%%spin' GROUP BY 1"),
                must("echo 'main;wide;spin|%d'", runs));
}

Test(large_machines, cores_that_are_only_possible_cost_no_memory) {
    record_on_machine(288, "0-$(($(nproc) - 1))", "profctl record -- ./wide_frame");
    assert_stacks_are_whole(1);
    assert_number(sql_integer("SELECT count(*) FROM runs WHERE sampling_note LIKE '%%buffers%%'"), 0);
}

Test(large_machines, stacks_stay_whole_on_288_cores_when_others_have_taken_the_allowance) {
    record_on_machine(288, "0-287", "profctl record -- ./wide_frame");
    assert_stacks_are_whole(1);
}

Test(large_machines, memory_follows_a_program_that_leaves_the_core_that_it_was_bound_to) {
    record_on_machine(128, "0-127", "taskset -c 0 profctl record -- ./wide_frame move");
    assert_stacks_are_whole(1);
    cr_assert_gt(sql_integer("SELECT samples FROM runs"), sql_integer("SELECT lost_samples FROM runs"));
}

Test(large_machines, recorders_with_next_to_no_memory_of_their_own_share_the_allowance) {
    as_new_user(64, "for i in 1 2 3; do profctl record -- sh -c \"touch began$i; until [ -e began1 -a -e began2 "
                    "-a -e began3 ]; do sleep 0.01; done; ./wide_frame\" & done; wait");
    assert_stacks_are_whole(3);
}
