#include "schema/store/rss.h"

#include "schema/model/rss.h"

enum { MOST_ENDED_PROCESSES = 256 };

void rss_recall(Database *database, Run *run, int64_t run_id) {
    sqlite3_stmt *row = database_query(
        database, "SELECT pid, peak_rss_bytes FROM rss_processes WHERE run_id = ? AND end_ns IS NULL", SQL_INT(run_id));
    while (database_next_row(database, row))
        rss_add_unread(run->rss, (uint32_t)sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1));
}

static void write_process(Database *database, const Run *run, const RssProcess *process) {
    g_autofree char *name = g_utf8_make_valid(process->last.name, -1);
    database_run(database,
                 "INSERT INTO rss_processes (run_id, pid, name, rss_bytes, peak_rss_bytes, seen_peak_rss_bytes, end_ns)"
                 " VALUES (?, ?, nullif(?, ''), nullif(?, 0), ?, ?, ?) ON CONFLICT DO UPDATE SET"
                 " name = coalesce(excluded.name, name), rss_bytes = coalesce(excluded.rss_bytes, rss_bytes),"
                 " peak_rss_bytes = max(excluded.peak_rss_bytes, coalesce(peak_rss_bytes, seen_peak_rss_bytes)),"
                 " seen_peak_rss_bytes = max(excluded.seen_peak_rss_bytes, seen_peak_rss_bytes),"
                 " end_ns = excluded.end_ns",
                 SQL_INT(run->id), SQL_INT(process->pid), SQL_TEXT(name), SQL_INT(process->last.rss_bytes),
                 process->state == RSS_ENDED_UNSEEN ? SQL_NULL : SQL_INT(process->last.mark_bytes),
                 SQL_INT(process->unstored_most_bytes), rss_has_ended(process) ? SQL_INT(run->duration_ns) : SQL_NULL);
}

static void keep_largest_ended(Database *database, const Run *run) {
#define SMALLER_ENDED                                                                                    \
    " WHERE run_id = ?1 AND pid IN (SELECT pid FROM rss_processes WHERE run_id = ?1 AND end_ns NOT NULL" \
    " ORDER BY seen_peak_rss_bytes DESC, pid LIMIT -1 OFFSET ?2)"
    database_run(database, "DELETE FROM rss_readings" SMALLER_ENDED, SQL_INT(run->id), SQL_INT(MOST_ENDED_PROCESSES));
    database_run(database, "DELETE FROM rss_processes" SMALLER_ENDED, SQL_INT(run->id), SQL_INT(MOST_ENDED_PROCESSES));
}

void rss_write(Database *database, const Run *run) {
    const RunRss *rss = run->rss;
    bool have_some_ended = false;
    GHashTableIter all;
    g_hash_table_iter_init(&all, rss->processes);
    for (const RssProcess *process; g_hash_table_iter_next(&all, NULL, (void **)&process);)
        if (process->is_changed) {
            write_process(database, run, process);
            have_some_ended |= rss_has_ended(process);
        }
    if (have_some_ended)
        keep_largest_ended(database, run);
    if (rss->mark_bytes || rss->lacks_peak)
        database_run(database,
                     "UPDATE run_records SET peak_rss_bytes = nullif(max(coalesce(peak_rss_bytes, 0), ?), 0),"
                     " seen_peak_rss_bytes = nullif(max(coalesce(seen_peak_rss_bytes, 0), ?), 0),"
                     " lacks_rss_peak = (lacks_rss_peak OR ?) AND NOT ? WHERE id = ?",
                     SQL_INT(rss->mark_bytes), SQL_INT(rss->seen_peak_bytes), SQL_INT(rss->lacks_peak),
                     SQL_INT(rss->has_whole_peak), SQL_INT(run->id));
}

bool rss_needs_interval(const Run *run) { return run->rss->unstored_most_bytes; }

void rss_write_interval(Database *database, const Run *run, int64_t interval_id) {
    const RunRss *rss = run->rss;
    if (!rss_needs_interval(run))
        return;
    database_run(database,
                 "UPDATE intervals SET rss_bytes = coalesce(nullif(?, 0), rss_bytes),"
                 " most_rss_bytes = max(coalesce(most_rss_bytes, 0), ?) WHERE id = ?",
                 SQL_INT(rss->unstored_total_bytes), SQL_INT(rss->unstored_most_bytes), SQL_INT(interval_id));
    GHashTableIter all;
    g_hash_table_iter_init(&all, rss->processes);
    for (const RssProcess *process; g_hash_table_iter_next(&all, NULL, (void **)&process);)
        if (process->unstored_most_bytes)
            database_run(database,
                         "INSERT INTO rss_readings (run_id, pid, start_ns, rss_bytes, most_rss_bytes)"
                         " SELECT run_id, ?, start_ns, nullif(?, 0), ? FROM intervals WHERE id = ?"
                         " ON CONFLICT DO UPDATE SET rss_bytes = excluded.rss_bytes,"
                         " most_rss_bytes = max(most_rss_bytes, excluded.most_rss_bytes)",
                         SQL_INT(process->pid), SQL_INT(process->last.rss_bytes), SQL_INT(process->unstored_most_bytes),
                         SQL_INT(interval_id));
}

/* The readings of run ?1. Naming its processes lets a range of times use the table's key. */
#define OF_RUN " run_id = ?1 AND pid IN (SELECT pid FROM rss_processes WHERE run_id = ?1)"

void rss_merge_readings(Database *database, int64_t interval_id) {
    sqlite3_stmt *row =
        database_query(database, "SELECT run_id, start_ns, end_ns FROM intervals WHERE id = ?", SQL_INT(interval_id));
    int64_t run_id = 0, start_ns = 0, end_ns = 0;
    while (database_next_row(database, row)) {
        run_id = sqlite3_column_int64(row, 0);
        start_ns = sqlite3_column_int64(row, 1);
        end_ns = sqlite3_column_int64(row, 2);
    }
    database_run(database,
                 "INSERT OR REPLACE INTO rss_readings (run_id, pid, start_ns, rss_bytes, most_rss_bytes)"
                 " SELECT ?1, pid, ?2, (SELECT rss_bytes FROM rss_readings WHERE run_id = ?1 AND pid = r.pid"
                 "  AND start_ns < ?3 ORDER BY start_ns DESC LIMIT 1), max(max(most_rss_bytes), coalesce(("
                 "  SELECT rss_bytes FROM rss_readings WHERE run_id = ?1 AND pid = r.pid AND start_ns <= ?2"
                 "  ORDER BY start_ns DESC LIMIT 1), 0))"
                 " FROM rss_readings AS r WHERE" OF_RUN " AND start_ns >= ?2 AND start_ns < ?3 GROUP BY pid",
                 SQL_INT(run_id), SQL_INT(start_ns), SQL_INT(end_ns));
    database_run(database, "DELETE FROM rss_readings WHERE" OF_RUN " AND start_ns > ?2 AND start_ns < ?3",
                 SQL_INT(run_id), SQL_INT(start_ns), SQL_INT(end_ns));
}

/* A living process keeps its last reading, which still holds. */
void rss_delete_readings(Database *database, int64_t run_id, int64_t until_ns) {
    database_run(database,
                 "DELETE FROM rss_readings AS r WHERE run_id = ?1 AND start_ns < ?2 AND (start_ns < (SELECT"
                 " max(start_ns) FROM rss_readings WHERE run_id = ?1 AND pid = r.pid AND start_ns < ?2)"
                 " OR (SELECT end_ns FROM rss_processes WHERE run_id = ?1 AND pid = r.pid) <= ?2"
                 " OR (SELECT has_ended AND duration_ns <= ?2 FROM run_records WHERE id = ?1))",
                 SQL_INT(run_id), SQL_INT(until_ns));
}

void rss_note_lost_process(Database *database, int64_t run_id, int64_t pid) {
    database_run(database,
                 "UPDATE rss_processes SET peak_rss_bytes = NULL, end_ns = (SELECT duration_ns FROM run_records"
                 " WHERE id = ?1) WHERE run_id = ?1 AND pid = ?2",
                 SQL_INT(run_id), SQL_INT(pid));
    database_run(database, "UPDATE run_records SET lacks_rss_peak = 1 WHERE id = ? AND NOT is_watched",
                 SQL_INT(run_id));
}
