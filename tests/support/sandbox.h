/* A folder of its own for each test, with the environment set so that profd, profctl and the shim stay inside it.
 * Criterion runs each test in a process of its own, so the state here is global. */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>
#include <stdint.h>

/* For a suite's .init and .fini. The working directory becomes the sandbox, PATH starts with the installed copy,
 * $PROGRAMS is tests/programs, and $PROFD_SOCKET and $PROFD_DB are set. Leaving ends what start() began, and
 * holds each database in the sandbox to the rules for numbers. */
void sandbox_enter(void);
void sandbox_leave(void);
void sandbox_skip_audit(void); /* as for numbers that the test has made up */
#define SANDBOXED(suite) TestSuite(suite, .init = sandbox_enter, .fini = sandbox_leave, .timeout = 240)

typedef struct {
    int status; /* as a shell reports it */
    const char *out, *err;
} Outcome;

/* Texts that these return last until the test ends. Commands go to /bin/sh. */
G_GNUC_PRINTF(1, 2) Outcome shell(const char *format, ...);
/* Asserts that the command succeeds, and returns its output without the last line end. It goes to bash, so that every
 * part of a pipeline must succeed. */
G_GNUC_PRINTF(1, 2) const char *must(const char *format, ...);

/* Builds $PROGRAMS/SOURCE at -O2 -g with hooks into ./NAME, which is the source's name without folder or suffix.
 * `flags` go last; LINKED there links it with the installed shim. */
void build(const char *compiler, const char *source, const char *flags);
#define LINKED "-L" TEST_PREFIX "/lib -Wl,-rpath," TEST_PREFIX "/lib -lprofshim"

/* Runs one command in the background, which keeps the returned pid. */
G_GNUC_PRINTF(1, 2) int start(const char *format, ...);
int finish(int pid); /* waits, and returns its status as a shell reports it */
/* `profd run FLAGS` through start(), with its log in profd.log. Returns once it is ready. */
int start_daemon(const char *flags);

/* Asks $PROFD_DB. Columns are joined by | and rows by line ends, as the sqlite3 shell does. */
G_GNUC_PRINTF(1, 2) const char *sql(const char *format, ...);
G_GNUC_PRINTF(1, 2) int64_t sql_integer(const char *format, ...);
int64_t calls_of(const char *function); /* over all runs */

/* Polls, and fails only after a time that no noisy machine needs. */
#define wait_until(condition)                                                                            \
    for (gint64 deadline = g_get_monotonic_time() + 60L * G_USEC_PER_SEC; !(condition); g_usleep(10000)) \
    cr_assert(g_get_monotonic_time() < deadline, "waited in vain for %s", #condition)

#define assert_contains(text, part)                                         \
    do {                                                                    \
        const char *whole = (text);                                         \
        cr_assert(strstr(whole, part), "'%s' is not in:\n%s", part, whole); \
    } while (0)

#define assert_text(text, expected)                                                      \
    do {                                                                                 \
        const char *actual = (text), *wanted = (expected);                               \
        cr_assert(g_str_equal(actual, wanted), "got:\n%s\nwanted:\n%s", actual, wanted); \
    } while (0)

#define assert_number(number, expected)                                             \
    do {                                                                            \
        int64_t actual = (number), wanted = (expected);                             \
        cr_assert(actual == wanted, "%s is %ld, not %ld", #number, actual, wanted); \
    } while (0)
