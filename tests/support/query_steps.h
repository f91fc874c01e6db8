/* Steps that the tests of `profctl query` share. */
#pragma once

#include "tests/support/sandbox.h"

static inline void build_values(void) { build("gcc", "queries/values.c", "-I" TEST_PREFIX "/include " LINKED); }

/* Some fields of the answer's rows, as `cut -f` counts them. */
static inline const char *csv(const char *question, const char *fields) {
    return must("profctl query %s --format csv >rows && sed 1d rows | cut -d, -f%s", question, fields);
}

static inline const char *sorted_csv(const char *question, const char *fields) {
    return must("profctl query %s --format csv >rows && sed 1d rows | cut -d, -f%s | LC_ALL=C sort", question, fields);
}

static inline const char *remarks(const char *question) { return must("profctl query %s 2>&1 >rows", question); }

/* Changes a recording, so that times are known exactly. */
static inline void edit_database(const char *statements) {
    sandbox_skip_audit();
    cr_assert(g_file_set_contents("edit.sql", statements, -1, NULL));
    must("sqlite3 -bail \"$PROFD_DB\" <edit.sql");
}

static inline void assert_refused(const char *command, int status, const char *reason) {
    Outcome outcome = shell("profctl %s", command);
    cr_assert_eq(outcome.status, status, "%s exited with %d: %s", command, outcome.status, outcome.err);
    assert_text(outcome.out, "");
    assert_contains(outcome.err, reason);
}
