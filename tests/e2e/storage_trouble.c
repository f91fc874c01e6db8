#include "tests/support/daemon_steps.h"

#include <sys/resource.h>
#include <unistd.h>

static void set_up(void) {
    sandbox_enter();
    build("gcc", "daemon/scripted.c", LINKED);
}

TestSuite(storage_trouble, .init = set_up, .fini = sandbox_leave, .timeout = 240);

/* One program runs from start to end while nothing can be stored, and another lives through it. */
static int run_programs_until_status_says(const char *problem) {
    int program = start("./scripted work=100 mark=ready await=go work=11");
    await_file("ready");
    must("./scripted work=2000");
    wait_until(status_says(problem));
    return program;
}

static void assert_that_all_gets_stored(int program) {
    must("touch go");
    assert_number(finish(program), 0);
    wait_until(!status_says("problem"));
    assert_text(run_outcomes(), "1|0|0\n1|0|0");
    assert_text(sql("SELECT calls FROM function_stats WHERE function = 'work' ORDER BY run_id"), "111\n2000");
    assert_text(sql("PRAGMA integrity_check"), "ok");
}

Test(storage_trouble, a_locked_database_shows_in_status_and_gets_the_totals_later) {
    start_daemon("");
    sqlite3 *holder = lock_database();
    int program = run_programs_until_status_says("database is locked");
    sqlite3_close(holder);
    assert_that_all_gets_stored(program);
}

Test(storage_trouble, the_daemon_will_not_stop_with_totals_that_it_could_not_store) {
    start_daemon("");
    sqlite3 *holder = lock_database();
    int program = run_programs_until_status_says("database is locked");
    Outcome stop = shell("profd stop");
    assert_number(stop.status, 1);
    assert_contains(stop.err, "not stopped");
    sqlite3_close(holder);
    assert_that_all_gets_stored(program);
}

Test(storage_trouble, a_limit_on_file_size_shows_in_status_and_the_totals_follow_when_it_is_lifted) {
    int daemon = start_daemon("");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    assert_number(prlimit(daemon, RLIMIT_FSIZE, &(struct rlimit){4096, limit.rlim_max}, NULL), 0);
    int program = run_programs_until_status_says("check that its disk has room");
    assert_number(prlimit(daemon, RLIMIT_FSIZE, &limit, NULL), 0);
    assert_that_all_gets_stored(program);
}

Test(storage_trouble, a_full_disk_shows_in_status_and_the_totals_follow_when_there_is_room) {
    if (shell("mkdir disk && unshare -m mount -t tmpfs disk disk").status != 0)
        cr_skip_test("mounting needs root");
    int daemon =
        start("unshare -m sh -c 'mount -t tmpfs -o size=2m disk disk && exec profd run --db disk/profd.db' 2>log");
    wait_until(shell("profd status").status == 0);
    g_autofree char *disk = g_strdup_printf("/proc/%d/cwd/disk", daemon);
    assert_contains(shell("head -c 3000000 /dev/zero >%s/ballast", disk).err, "No space left");
    int program = run_programs_until_status_says("disk is full");
    must("rm %s/ballast && touch go", disk);
    assert_number(finish(program), 0);
    must("profctl sync --db disk/profd.db && cp %s/profd.db* .", disk);
    assert_text(sql("SELECT calls FROM function_stats WHERE function = 'work' ORDER BY run_id"), "111\n2000");
    assert_text(sql("PRAGMA integrity_check"), "ok");
}
