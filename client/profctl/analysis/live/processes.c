#include "client/profctl/analysis/live/processes.h"

#include "client/profctl/analysis/live/processes.sql.h"
#include "schema/wire/process_stat.h"

#include <time.h>
#include <unistd.h>

#define RECENT_NS INT64_C(60000000000)

static bool read_stat(int64_t pid, WireProcessStat *stat) {
    g_autofree char *path = g_strdup_printf("/proc/%ld/stat", pid);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && wire_parse_process_stat(text, stat);
}

int64_t processes_find_run(Database *database, int pid, GError **error) {
    int64_t run = database_integer(database, sql_running_run, sql_named(":pid", SQL_INT(pid)));
    /* A process without hooks may be known only as a descendant of its recorder. */
    WireProcessStat stat;
    for (int64_t at = pid; !run && at > 1 && read_stat(at, &stat); at = (int64_t)stat.parent)
        run = database_integer(database, sql_run_of_living, sql_named(":pid", SQL_INT(at)),
                               sql_named(":start_time", SQL_INT(stat.start_time)));
    if (!run && !read_stat(pid, &stat)) /* if it lives, an ended run had another process of that number */
        run = database_integer(database, sql_any_run, sql_named(":pid", SQL_INT(pid)));
    if (!database_check(database, error) || run)
        return run;
    return fail(error, "process %d is in no run of %s; record it with 'profctl record -p %d'", pid,
                database_path(database), pid);
}

static int64_t started_at_ns(const WireProcessStat *stat) {
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    int64_t booted_at_ns = g_get_real_time() * 1000 - (up.tv_sec * INT64_C(1000000000) + up.tv_nsec);
    return booted_at_ns + (int64_t)stat->start_time * (1000000000 / sysconf(_SC_CLK_TCK));
}

static bool has_module(int64_t pid, const char *module) {
    g_autofree char *path = g_strdup_printf("/proc/%ld/maps", pid), *sought = g_strconcat("/", module, NULL);
    g_autofree char *maps = NULL;
    /* The recorder tells why another user's cannot be traced. */
    return !g_file_get_contents(path, &maps, NULL, NULL) || strstr(maps, sought);
}

static bool descends_from(int64_t pid, GHashTable *pids) {
    WireProcessStat stat;
    while (pid > 1 && read_stat(pid, &stat))
        if (g_hash_table_contains(pids, GSIZE_TO_POINTER(pid = (int64_t)stat.parent)))
            return true;
    return false;
}

char *processes_list_living(Database *database, int64_t run, const char *module, guint *count) {
    sqlite3_stmt *row =
        database_query(database, sql_recently_seen, sql_named(":run", SQL_INT(run)),
                       sql_named(":recent_ns", SQL_INT(RECENT_NS)), sql_named(":host", SQL_TEXT(g_get_host_name())));
    g_autoptr(GHashTable) living = g_hash_table_new(NULL, NULL);
    while (database_next_row(database, row)) {
        int64_t pid = sqlite3_column_int64(row, 0), last_seen_ns = sqlite3_column_int64(row, 1);
        WireProcessStat stat;
        /* One that started after the run last saw that number is a stranger. */
        if (pid != getpid() && read_stat(pid, &stat) && !stat.is_zombie && started_at_ns(&stat) <= last_seen_ns &&
            has_module(pid, module))
            g_hash_table_add(living, GSIZE_TO_POINTER(pid));
    }
    *count = g_hash_table_size(living);
    GString *list = g_string_new(NULL);
    g_autoptr(GList) pids = g_hash_table_get_keys(living);
    for (const GList *link = pids; link; link = link->next)
        if (!descends_from((int64_t)GPOINTER_TO_SIZE(link->data), living))
            g_string_append_printf(list, "%s%zu", list->len ? "," : "", GPOINTER_TO_SIZE(link->data));
    return g_string_free(list, FALSE);
}
