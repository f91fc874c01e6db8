#include "daemon/watches/watch_list.h"

#include "schema/common/control.h"

#include <unistd.h>

static void free_watch(void *watch) {
    g_free(((Watch *)watch)->problem);
    g_free(watch);
}

GPtrArray *watch_list_new(void) { return g_ptr_array_new_with_free_func(free_watch); }

Watch *watch_list_add(GPtrArray *list, const WireWatch *wanted) {
    static unsigned last_id;
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){.wanted = *wanted, .id = ++last_id, .cpu_share = -1};
    g_ptr_array_add(list, watch);
    return watch;
}

Watch *watch_list_find(const GPtrArray *list, const WireWatch *wanted) {
    for (guint i = 0; i < list->len; i++)
        if (watch_has_same_target(&((Watch *)list->pdata[i])->wanted, wanted))
            return list->pdata[i];
    return NULL;
}

Watch *watch_list_by_id(const GPtrArray *list, unsigned id) {
    for (guint i = 0; i < list->len; i++)
        if (((Watch *)list->pdata[i])->id == id)
            return list->pdata[i];
    return NULL;
}

WireProcessId watch_list_daemon(void) {
    static WireProcessId self;
    if (!self.pid) {
        self.pid = (uint64_t)getpid();
        control_identify_process(&self);
    }
    return self;
}

/* Only a file that hosts share is told apart by host, since a container may get a new name with each start. */
static sqlite3_stmt *query_rows(Database *database) {
    return database_query(database,
                          "SELECT rowid, boot_id = ?, daemon_pid, daemon_start_time, kind, target, name,"
                          " target_start_time, is_in_settings, collected_at_ns FROM watch_records WHERE host = ? OR ?",
                          processes_this_boot(), SQL_TEXT(g_get_host_name()), SQL_INT(!database_is_remote(database)));
}

static bool is_of_other_daemon(sqlite3_stmt *row) {
    WireProcessId daemon = {.pid = (uint64_t)sqlite3_column_int64(row, 2),
                            .start_time = (uint64_t)sqlite3_column_int64(row, 3)};
    return sqlite3_column_int(row, 1) && daemon.pid != watch_list_daemon().pid && control_is_same_process(daemon) &&
           control_identify_process(&daemon);
}

static WireWatch read_wanted(sqlite3_stmt *row) {
    WireWatch wanted = {.start_time = sqlite3_column_int(row, 1) ? (uint64_t)sqlite3_column_int64(row, 7) : 0};
    while (wanted.kind < WIRE_WATCH_KINDS &&
           g_strcmp0(watch_kind_names[wanted.kind], (const char *)sqlite3_column_text(row, 4)) != 0)
        wanted.kind++;
    g_strlcpy(wanted.target, (const char *)sqlite3_column_text(row, 5), sizeof wanted.target);
    g_strlcpy(wanted.name, (const char *)sqlite3_column_text(row, 6), sizeof wanted.name);
    return wanted;
}

static void add_label(Interrupted *interrupted, const char *label) {
    if (!g_ptr_array_find_with_equal_func(interrupted->labels, label, g_str_equal, NULL))
        g_ptr_array_add(interrupted->labels, g_strdup(label));
}

static void add_labels_of_last_runs(Database *database, Interrupted *interrupted) {
    sqlite3_stmt *row = database_query(
        database,
        "SELECT label FROM run_records WHERE is_watched AND started_at_ns + duration_ns = ? AND label NOT NULL",
        SQL_INT(interrupted->until_ns));
    while (database_next_row(database, row))
        add_label(interrupted, (const char *)sqlite3_column_text(row, 0));
}

bool watch_list_recall(GPtrArray *list, Database *database, Interrupted *interrupted, GError **error) {
    bool has_all = false;
    for (sqlite3_stmt *row = query_rows(database); database_next_row(database, row);) {
        WireWatch wanted = read_wanted(row);
        if (is_of_other_daemon(row) || !wire_watch_is_sound(&wanted))
            continue;
        if (!watch_list_find(list, &wanted) && sqlite3_column_int(row, 8))
            continue; /* it has been taken out of the settings */
        if (!watch_list_find(list, &wanted))
            watch_list_add(list, &wanted);
        interrupted->until_ns = MAX(interrupted->until_ns, sqlite3_column_int64(row, 9));
        has_all |= wanted.kind == WIRE_WATCH_ALL;
        if (wanted.kind != WIRE_WATCH_ALL)
            add_label(interrupted, wanted.name);
    }
    if (has_all)
        add_labels_of_last_runs(database, interrupted);
    return database_check(database, error);
}

void watch_list_write(const GPtrArray *list, Database *database, int64_t collected_at_ns) {
    for (sqlite3_stmt *row = query_rows(database); database_next_row(database, row);)
        if (!is_of_other_daemon(row))
            database_run(database, "DELETE FROM watch_records WHERE rowid = ?", SQL_INT(sqlite3_column_int64(row, 0)));
    WireProcessId daemon = watch_list_daemon();
    for (guint i = 0; i < list->len; i++) {
        const Watch *watch = list->pdata[i];
        database_run(database,
                     "INSERT INTO watch_records (name, kind, target, target_start_time, daemon_start_time, daemon_pid,"
                     " host, boot_id, is_in_settings, collected_at_ns, processes, threads, refused_processes, problem,"
                     " daemon_cpu_share) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     SQL_TEXT(watch->wanted.name), SQL_TEXT(watch_kind_names[watch->wanted.kind]),
                     SQL_TEXT(watch->wanted.target), SQL_INT(watch->wanted.start_time), SQL_INT(daemon.start_time),
                     SQL_INT(daemon.pid), SQL_TEXT(g_get_host_name()), processes_this_boot(),
                     SQL_INT(watch->is_in_settings), SQL_INT(collected_at_ns), SQL_INT(watch->count.processes),
                     SQL_INT(watch->count.threads), SQL_INT(watch->refused_processes), SQL_TEXT(watch->problem),
                     watch->cpu_share < 0 ? SQL_NULL : SQL_REAL(watch->cpu_share));
    }
}
