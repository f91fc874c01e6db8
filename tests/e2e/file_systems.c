#include "tests/support/daemon_steps.h"
#include "tests/support/query_steps.h"

#include <unistd.h>

static void set_up(void) {
    sandbox_enter();
    build("gcc", "daemon/scripted.c", LINKED);
}

TestSuite(file_systems, .init = set_up, .fini = sandbox_leave, .timeout = 240);

#define WORK "sql --format csv \"SELECT sum(calls) AS calls FROM function_stats WHERE function = 'work'\""

static void pretend_nfs(void) {
    must("gcc -shared -fPIC $PROGRAMS/tools/pretend_nfs.c -o nfs.so");
    g_setenv("LD_PRELOAD", must("realpath nfs.so"), TRUE);
}

static const char *files(void) { return must("echo profd.db*"); }

Test(file_systems, a_database_on_a_network_has_no_log_and_takes_writers_and_readers_at_once) {
    pretend_nfs();
    must("for i in 1 2 3 4 5 6; do (profctl record ./scripted work=$i && profctl query runs || touch failed) & done;"
         " wait; test ! -e failed");
    assert_text(must("profctl " WORK), "calls\n21");
    start_daemon("");
    must("./scripted work=100 && profctl sync");
    cr_assert(status_says("network file system"));
    assert_text(must("profctl " WORK), "calls\n121");
    must("profd stop");
    assert_text(sql("PRAGMA journal_mode"), "delete");
    assert_text(files(), "profd.db");
}

Test(file_systems, a_log_found_on_a_network_is_read_unchanged_and_taken_in_by_the_first_writer) {
    int daemon = start_daemon("");
    must("./scripted work=7 && profctl sync");
    kill_now(daemon);
    pretend_nfs();
    const char *before = must("test -s profd.db-wal && cksum profd.db*");
    assert_text(must("profctl " WORK), "calls\n7");
    assert_text(must("cksum profd.db*"), before);
    must("profctl record ./scripted work=10");
    assert_text(files(), "profd.db");
    assert_text(must("profctl " WORK), "calls\n17");
}

Test(file_systems, a_commit_that_a_crash_cut_short_is_not_read) {
    pretend_nfs();
    must("profctl record ./scripted work=7");
    shell("sqlite3 profd.db 'PRAGMA cache_size = 1' BEGIN 'UPDATE functions SET calls = 99'"
          " 'UPDATE run_records SET label = zeroblob(1000000)' '.shell kill -9 $PPID'");
    assert_text(files(), "profd.db profd.db-journal");
    assert_text(must("profctl " WORK), "calls\n7");
}

Test(file_systems, a_run_of_another_host_is_not_ended_while_it_grows) {
    pretend_nfs();
    must("profctl record ./scripted work=7");
    edit_database("UPDATE processes SET state = 'running', boot_id = 'other'; UPDATE run_records SET has_ended = 0");
    const char *outcome = "SELECT ended_at IS NOT NULL, incomplete FROM runs WHERE id = 1";
    must("profctl record ./scripted");
    assert_text(sql("%s", outcome), "0|0");
    edit_database("UPDATE run_records SET started_at_ns = started_at_ns - 3600000000000");
    must("profctl record ./scripted");
    assert_text(sql("%s", outcome), "1|1");
}

Test(file_systems, a_read_only_folder_with_a_log_but_no_shm_file_gives_all_its_rows) {
    start_daemon("");
    must("./scripted work=7 && profctl sync && mkdir new old && cp profd.db profd.db-wal new");
    must("install -m 600 " TEST_SOURCE "/tests/data/formats/1.db old/profd.db && sqlite3 old/profd.db"
         " '.dbconfig no_ckpt_on_close on' \"UPDATE functions SET calls = 7 * (run_id = 3) WHERE name = 'work'\""
         " && rm old/profd.db-shm && chmod -R a-w new old");
    const char *before = must("test -s new/profd.db-wal && test -s old/profd.db-wal && cksum new/* old/*");
    const char *as_user = geteuid() ? "" : "setpriv --inh-caps=-all --bounding-set=-all";
    Outcome new = shell("%s profctl " WORK " --db new/profd.db", as_user);
    Outcome old = shell("%s profctl " WORK " --db old/profd.db", as_user);
    Outcome merged = shell("%s profctl merge new/profd.db --db all.db", as_user);
    must("chmod -R u+w new old");
    assert_text(new.out, "calls\n7\n");
    assert_text(old.out, "calls\n7\n");
    assert_contains(merged.out, "1 added");
    assert_text(must("cksum new/* old/*"), before);
}
