#include "tests/support/sandbox.h"

#include "tests/support/audit.h"

#include <criterion/hooks.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static char *folder;
static GStringChunk *texts;
static GHashTable *started;
static int64_t stolen_before_ns;
static bool skips_audit;

#define FORMATTED(text, format)                                    \
    va_list arguments;                                             \
    va_start(arguments, format);                                   \
    g_autofree char *(text) = g_strdup_vprintf(format, arguments); \
    va_end(arguments)

static void set_inside(const char *variable, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_setenv(variable, path, TRUE);
}

void sandbox_enter(void) {
    folder = g_mkdtemp(g_strdup("/tmp/profd-test-XXXXXX")); /* short, since sockets go there */
    cr_assert(folder && g_chdir(folder) == 0);
    stolen_before_ns = audit_stolen_ns();
    texts = g_string_chunk_new(4096);
    started = g_hash_table_new(NULL, NULL);
    g_autofree char *path = g_strconcat(TEST_PREFIX "/bin:", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, TRUE);
    g_setenv("PROGRAMS", TEST_SOURCE "/tests/programs", TRUE);
    set_inside("HOME", "home");
    set_inside("XDG_RUNTIME_DIR", "run");
    set_inside("XDG_CONFIG_HOME", "config");
    set_inside("XDG_DATA_HOME", "data");
    set_inside("XDG_CACHE_HOME", "cache");
    set_inside("PROFD_SOCKET", "profd.sock");
    set_inside("PROFD_DB", "profd.db");
}

static void end_process(void *pid, void *value, void *unused) {
    (void)value, (void)unused;
    kill(GPOINTER_TO_INT(pid), SIGKILL);
    waitpid(GPOINTER_TO_INT(pid), NULL, 0);
}

void sandbox_skip_audit(void) { skips_audit = true; }

/* Criterion counts nothing that goes wrong after a test as a failure. So a test that fails the audit deletes this file,
 * and the runner looks for it at the end. */
#define ALL_PASSED_VARIABLE "AUDIT_ALL_PASSED"

ReportHook(PRE_ALL)(struct criterion_test_set *tests) {
    (void)tests;
    g_autofree char *path = NULL;
    close(g_file_open_tmp("profd-audit-XXXXXX", &path, NULL));
    g_setenv(ALL_PASSED_VARIABLE, path, TRUE);
}

ReportHook(POST_ALL)(struct criterion_global_stats *stats) {
    stats->tests_failed += g_unlink(g_getenv(ALL_PASSED_VARIABLE)) != 0;
}

static void audit_all(void) {
    g_auto(GStrv) paths = g_strsplit(shell("find '%s' -name '*.db' -type f", folder).out, "\n", 0);
    for (char **path = paths; *path && **path && !skips_audit; path++) {
        g_autofree char *breaches = audit_database(*path, audit_stolen_ns() - stolen_before_ns);
        if (breaches && *breaches) {
            g_printerr("%s fails the audit, and is left there:\n%s", *path, breaches);
            g_unlink(g_getenv(ALL_PASSED_VARIABLE));
            abort(); /* so that the runner names the test */
        }
    }
}

void sandbox_leave(void) {
    g_hash_table_foreach(started, end_process, NULL);
    shell("profd stop --socket '%s/profd.sock'", folder);
    audit_all();
    shell("cd /; rm -rf '%s'", folder);
    g_hash_table_unref(started);
    g_string_chunk_free(texts);
    g_free(folder);
}

static int shell_status(int raw) { return WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw); }

static Outcome run(char **words) {
    g_autofree char *out = NULL;
    g_autofree char *err = NULL;
    int raw = 0;
    cr_assert(g_spawn_sync(NULL, words, NULL, 0, NULL, NULL, &out, &err, &raw, NULL));
    return (Outcome){shell_status(raw), g_string_chunk_insert(texts, out), g_string_chunk_insert(texts, err)};
}

Outcome shell(const char *format, ...) {
    FORMATTED(command, format);
    return run((char *[]){"/bin/sh", "-c", command, NULL});
}

const char *must(const char *format, ...) {
    FORMATTED(command, format);
    Outcome outcome = run((char *[]){"/bin/bash", "-o", "pipefail", "-c", command, NULL});
    cr_assert_eq(outcome.status, 0, "%s\nexited with %d:\n%s%s", command, outcome.status, outcome.out, outcome.err);
    return g_strchomp((char *)outcome.out);
}

void build(const char *compiler, const char *source, const char *flags) {
    g_autofree char *name = g_path_get_basename(source);
    *strrchr(name, '.') = '\0';
    must("%s -O2 -g -finstrument-functions \"$PROGRAMS/%s\" -o %s %s", compiler, source, name, flags);
}

static void die_with_the_test(void *unused) {
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

int start(const char *format, ...) {
    FORMATTED(command, format);
    g_autofree char *script = g_strconcat("exec ", command, NULL);
    GPid pid = 0;
    cr_assert(g_spawn_async(NULL, (char *[]){"/bin/sh", "-c", script, NULL}, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                            die_with_the_test, NULL, &pid, NULL));
    g_hash_table_add(started, GINT_TO_POINTER(pid));
    return pid;
}

int finish(int pid) {
    int raw = 0;
    cr_assert_eq(waitpid(pid, &raw, 0), pid);
    g_hash_table_remove(started, GINT_TO_POINTER(pid));
    return shell_status(raw);
}

int start_daemon(const char *flags) {
    int pid = start("profd run %s 2>>profd.log", flags);
    wait_until(shell("profd status %s", flags).status == 0);
    return pid;
}

static int append_row(void *rows, int count, char **values, char **names) {
    (void)names;
    for (int i = 0; i < count; i++)
        g_string_append_printf(rows, "%s%c", values[i] ? values[i] : "", i + 1 < count ? '|' : '\n');
    return 0;
}

const char *sql(const char *format, ...) {
    FORMATTED(query, format);
    sqlite3 *database = NULL;
    g_autoptr(GString) rows = g_string_new(NULL);
    sqlite3_open_v2(g_getenv("PROFD_DB"), &database, SQLITE_OPEN_READONLY, NULL);
    sqlite3_busy_timeout(database, 30000);
    int code = sqlite3_exec(database, query, append_row, rows, NULL);
    cr_assert_eq(code, SQLITE_OK, "%s\nfailed: %s", query, sqlite3_errmsg(database));
    sqlite3_close(database);
    return g_string_chunk_insert_len(texts, rows->str, rows->len ? (gssize)rows->len - 1 : 0);
}

int64_t sql_integer(const char *format, ...) {
    FORMATTED(query, format);
    return g_ascii_strtoll(sql("%s", query), NULL, 10);
}

int64_t calls_of(const char *function) {
    return sql_integer("SELECT sum(calls) FROM function_stats WHERE function = '%s'", function);
}
