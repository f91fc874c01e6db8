#include "schema/store/processes.h"

#include "schema/common/control.h"
#include "schema/store/rss.h"

#include <string.h>

/* A pid and a start time name a process only within one boot. */
SqlValue processes_this_boot(void) {
    static char *boot_id;
    if (!boot_id && !g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL))
        boot_id = g_strdup("");
    return SQL_TEXT(g_strchomp(boot_id));
}

static void copy_blob(sqlite3_stmt *query, int column, void *bytes, size_t size) {
    const void *blob = sqlite3_column_blob(query, column);
    if (blob)
        memcpy(bytes, blob, MIN(size, (size_t)sqlite3_column_bytes(query, column)));
}

#define FIND \
    "SELECT p.id, r.uuid, p.is_root, p.state = 'ended' FROM processes AS p JOIN run_records AS r ON r.id = p.run_id "

static bool read_process(Database *database, sqlite3_stmt *query, StoredProcess *process) {
    bool is_found = false;
    for (; database_next_row(database, query); is_found = true) {
        process->id = sqlite3_column_int64(query, 0);
        copy_blob(query, 1, &process->run, sizeof process->run);
        process->is_root = sqlite3_column_int(query, 2);
        process->has_ended = sqlite3_column_int(query, 3);
    }
    return is_found;
}

bool processes_find_region(Database *database, StoredProcess *process) {
    SqlValue region = SQL_BLOB(&process->region, sizeof process->region);
    return read_process(database, database_query(database, FIND "WHERE p.region = ?", region), process);
}

bool processes_find_pid(Database *database, StoredProcess *process) {
    sqlite3_stmt *query = database_query(
        database,
        FIND "WHERE pid = ? AND start_time = ? AND pid_namespace = ? AND boot_id = ? ORDER BY p.id DESC LIMIT 1",
        SQL_INT(process->self.pid), SQL_INT(process->self.start_time), SQL_INT(process->pid_namespace),
        processes_this_boot());
    return read_process(database, query, process);
}

void processes_write(Writer *writer, StoredProcess *process, int64_t run_id) {
    if (!process->id)
        writer_set_id(
            writer, &process->id,
            database_insert(writer->database,
                            "INSERT OR REPLACE INTO processes (region, run_id, boot_id, pid_namespace, pid,"
                            " visible_pid, start_time, is_root, state) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'running')",
                            SQL_BLOB(&process->region, sizeof process->region), SQL_INT(run_id), processes_this_boot(),
                            SQL_INT(process->pid_namespace), SQL_INT(process->self.pid), SQL_INT(process->visible_pid),
                            SQL_INT(process->self.start_time), SQL_INT(process->is_root)));
    database_run(writer->database, "UPDATE processes SET state = ?1 WHERE id = ?2 AND state != ?1",
                 SQL_TEXT(process->has_ended ? "ended" : "running"), SQL_INT(process->id));
    if (process->has_ended)
        database_run(writer->database, "DELETE FROM checkpoints WHERE process_id = ?", SQL_INT(process->id));
}

void processes_settle_run(Database *database, int64_t run_id) {
    database_run(database,
                 "UPDATE run_records SET has_ended = NOT EXISTS"
                 " (SELECT 1 FROM processes WHERE state = 'running' AND run_id = ?1) WHERE id = ?1",
                 SQL_INT(run_id));
}

void processes_write_checkpoint(Writer *writer, const StoredProcess *process, int64_t lane, int64_t part,
                                const void *bytes, size_t size) {
    database_run(writer->database,
                 "INSERT INTO checkpoints (process_id, lane, part, counters)"
                 " VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET counters = excluded.counters",
                 SQL_INT(process->id), SQL_INT(lane), SQL_INT(part), SQL_BLOB(bytes, size));
}

void processes_read_checkpoint(Database *database, const StoredProcess *process, int64_t lane, int64_t part,
                               void *bytes, size_t size) {
    sqlite3_stmt *query =
        database_query(database, "SELECT counters FROM checkpoints WHERE process_id = ? AND lane = ? AND part = ?",
                       SQL_INT(process->id), SQL_INT(lane), SQL_INT(part));
    while (database_next_row(database, query))
        copy_blob(query, 0, bytes, size);
}

/* Where hosts share a file, another boot may be another host's. Its processes count as alive while their run grows. */
static const int64_t LONGEST_SILENCE_NS = 600 * INT64_C(1000000000);

typedef struct {
    int64_t process_id, run_id, pid;
} Lost;

static bool still_runs(sqlite3_stmt *row) {
    WireProcessId now = {.pid = (uint64_t)sqlite3_column_int64(row, 3)};
    return sqlite3_column_int(row, 5) && control_identify_process(&now) &&
           now.start_time == (uint64_t)sqlite3_column_int64(row, 4);
}

bool processes_end_lost_runs(Database *database, RegionPredicate *is_watched, void *data, GError **error) {
    g_autoptr(GArray) lost = g_array_new(FALSE, FALSE, sizeof(Lost));
    sqlite3_stmt *open = database_query(
        database,
        "SELECT id, run_id, region, visible_pid, start_time, boot_id = ?1 FROM processes WHERE state = 'running' AND"
        " (boot_id = ?1 OR (SELECT started_at_ns + duration_ns FROM run_records WHERE id = run_id) < ?2)",
        processes_this_boot(),
        SQL_INT(database_is_remote(database) ? g_get_real_time() * 1000 - LONGEST_SILENCE_NS : INT64_MAX));
    while (database_next_row(database, open)) {
        WireUuid region = {0};
        copy_blob(open, 2, &region, sizeof region);
        Lost one = {sqlite3_column_int64(open, 0), sqlite3_column_int64(open, 1), sqlite3_column_int64(open, 3)};
        if (!(is_watched && is_watched(&region, data)) && !still_runs(open))
            g_array_append_val(lost, one);
    }
    if (lost->len == 0)
        return database_check(database, error);
    database_begin(database);
    for (const Lost *one = (const Lost *)lost->data; one < (const Lost *)lost->data + lost->len; one++) {
        database_run(database, "UPDATE processes SET state = 'lost' WHERE id = ? AND state = 'running'",
                     SQL_INT(one->process_id));
        rss_note_lost_process(database, one->run_id, one->pid);
        processes_settle_run(database, one->run_id);
    }
    return database_commit(database, error);
}
