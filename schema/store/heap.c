#include "schema/store/heap.h"

#include "schema/store/pending.h"

void heap_set_totals(Run *run, int64_t process_key, uint32_t pid, const char *command, const HeapTotals *totals) {
    pending_add(run, NULL,
                "INSERT OR REPLACE INTO heap_totals (run_id, process_key, pid, command, allocations, frees,"
                " short_lived_allocations, allocated_bytes, peak_bytes, live_bytes, mapped_bytes, live_mapped_bytes,"
                " sample_bytes, peak_estimated) VALUES (?1, ?3, ?, substr(?, 1, 200), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                SQL_INT(process_key), SQL_INT(pid), SQL_TEXT(command), SQL_INT(totals->allocations),
                SQL_INT(totals->frees), SQL_INT(totals->short_lived_allocations), SQL_INT(totals->allocated_bytes),
                SQL_INT(totals->peak_bytes), SQL_INT(totals->live_bytes), SQL_INT(totals->mapped_bytes),
                SQL_INT(totals->live_mapped_bytes), SQL_INT(totals->sample_bytes), SQL_INT(totals->peak_estimated));
}

void heap_add_sizes(Run *run, const HeapSizes *added) {
    pending_add(
        run, added->function,
        "INSERT INTO heap_size_classes (run_id, function_id, high_bytes, allocations, allocated_bytes, estimated)"
        " VALUES (?1, coalesce(?2, 0), ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
        " allocations = allocations + excluded.allocations,"
        " allocated_bytes = allocated_bytes + excluded.allocated_bytes, estimated = estimated OR excluded.estimated",
        SQL_INT(added->high_bytes), SQL_INT(added->allocations), SQL_INT(added->allocated_bytes),
        SQL_INT(added->is_estimated));
}

bool heap_is_unaccounted_for(Database *database, int64_t run) {
    return database_integer(database,
                            "SELECT NOT EXISTS (SELECT 1 FROM heap_totals WHERE run_id = ?1 UNION ALL"
                            " SELECT 1 FROM run_gaps WHERE run_id = ?1 AND missing = 'allocations')",
                            SQL_INT(run));
}

void heap_store_gap(Database *database, int64_t run, const char *cause) {
    database_run(database,
                 "INSERT OR IGNORE INTO run_gaps (run_id, missing, cause, start_ns) VALUES (?, 'allocations', ?, 0)",
                 SQL_INT(run), SQL_TEXT(cause));
    database_run(database, "UPDATE run_records SET incomplete = 1 WHERE id = ?", SQL_INT(run));
}
