/* Steps that the tests of the daemon share. */
#pragma once

#include "tests/support/sandbox.h"

#include <signal.h>
#include <sqlite3.h>
#include <sys/wait.h>

#define await_file(name) wait_until(g_file_test(name, G_FILE_TEST_EXISTS))

/* Each run as ended|exit status|incomplete, once everything is stored. */
static inline const char *run_outcomes(void) {
    must("profctl sync");
    return sql("SELECT ended_at IS NOT NULL, exit_status, incomplete FROM runs ORDER BY id");
}

static inline void kill_now(int pid) {
    kill(pid, SIGKILL);
    assert_number(finish(pid), 128 + SIGKILL);
}

static inline void pause_process(int pid) {
    kill(pid, SIGSTOP);
    assert_number(waitpid(pid, NULL, WUNTRACED), pid);
}

/* Holds the write lock of $PROFD_DB until the result is closed. */
static inline sqlite3 *lock_database(void) {
    sqlite3 *holder = NULL;
    sqlite3_open(g_getenv("PROFD_DB"), &holder);
    sqlite3_busy_timeout(holder, 30000);
    assert_number(sqlite3_exec(holder, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    return holder;
}

static inline bool status_says(const char *text) { return strstr(shell("profd status").out, text); }
