#include "schema/store/prune.h"

#include "schema/store/intervals.h"
#include "schema/store/removals.h"
#include "schema/store/roll_up.h"
#include "schema/store/tables.h"

/* Removing stops a little below the cap, so that it need not start again with the next commit. */
enum { TARGET_PERCENT = 90 };
/* What a daemon that is left on does again and again goes in smaller steps, which keep it waiting less. */
enum { ROUTINE_TARGET_PERCENT = 99, MOST_HALVINGS = 5 };

static void delete_processes(Database *database, SqlValue run, const char *state) {
    database_run(
        database,
        "DELETE FROM checkpoints WHERE process_id IN (SELECT id FROM processes WHERE state = ? AND run_id = ?)",
        SQL_TEXT(state), run);
    database_run(database, "DELETE FROM processes WHERE state = ? AND run_id = ?", SQL_TEXT(state), run);
}

static void delete_past_processes(Database *database, SqlValue run) {
    database_run(database,
                 "UPDATE run_records SET incomplete = (SELECT incomplete FROM runs WHERE id = ?1) WHERE id = ?1", run);
    delete_processes(database, run, "ended");
    delete_processes(database, run, "lost");
}

static void delete_run(Database *database, int64_t run_id) {
    delete_past_processes(database, SQL_INT(run_id));
    delete_processes(database, SQL_INT(run_id), "running");
    const StoreTable *first = tables_all(), *table = first;
    while (table->name)
        table++;
    while (table > first) /* backwards, since some rows are found through others */
        if (!tables_is_of_daemon(--table))
            database_run(database, sql_format("DELETE FROM %s WHERE %s", table->name, tables_rows_of_run(table)),
                         SQL_INT(run_id));
}

/* A running program would go on to fill a histogram that lacks its past. */
static void delete_histograms_if_ended(Database *database, SqlValue run) {
    database_run(database,
                 "DELETE FROM histograms WHERE function_id IN (SELECT f.id FROM functions AS f"
                 " JOIN run_records AS r ON r.id = f.run_id WHERE r.id = ? AND r.has_ended)",
                 run);
}

/* Of a running program, the older half of the intervals goes first. */
static void thin_run(Database *database, int64_t run_id) {
    SqlValue run = SQL_INT(run_id);
    int64_t until_ns = database_integer(
        database,
        "SELECT end_ns FROM intervals WHERE run_id = ?1 AND NOT (SELECT has_ended FROM run_records WHERE id = ?1) "
        "AND end_ns > start_ns ORDER BY end_ns LIMIT 1 OFFSET (SELECT count(*) / 2 FROM intervals WHERE run_id = ?1)",
        run);
    SqlValue until = SQL_INT(until_ns ? until_ns : INT64_MAX);
    database_run(database,
                 "UPDATE run_records SET pruned_until_ns = max(pruned_until_ns, min(duration_ns, ?)) WHERE id = ?",
                 until, run);
    intervals_delete(database, run_id, until.integer);
    database_run(database, "DELETE FROM kept_calls WHERE run_id = ? AND start_ns < ?", run, until);
    database_run(database, "DELETE FROM kept_waits WHERE run_id = ? AND start_ns < ?", run, until);
    database_run(database, "DELETE FROM traced_blocks WHERE run_id = ?", run);
    delete_histograms_if_ended(database, run);
    delete_past_processes(database, run);
}

/* Whether the user has labelled, imported or merged the run `r`. The label of a watch's run, or the one that an MPI
 * rank gets by itself, is none. */
#define IS_KEPT                                                                                \
    "(r.was_merged OR r.imported_from IS NOT NULL OR r.label IS NOT NULL AND NOT r.is_watched" \
    " AND r.label IS NOT (SELECT 'rank ' || value FROM tags WHERE run_id = r.id AND name = 'rank'))"

/* A kept run that is still going on counts as any other here, or its detail would grow until all others were gone. */
static int64_t oldest_run_with_detail(Database *database, int64_t first_id, bool is_kept) {
    return database_integer(database,
                            "SELECT id FROM run_records AS r WHERE id >= ? AND"
                            " (" IS_KEPT " AND (has_ended OR was_merged)) = ? AND ("
                            " EXISTS (SELECT 1 FROM intervals WHERE run_id = r.id) OR"
                            " EXISTS (SELECT 1 FROM kept_calls WHERE run_id = r.id) OR"
                            " EXISTS (SELECT 1 FROM kept_waits WHERE run_id = r.id) OR"
                            " EXISTS (SELECT 1 FROM traced_blocks WHERE run_id = r.id) OR"
                            " has_ended AND EXISTS (SELECT 1 FROM functions AS f JOIN histograms ON function_id = f.id"
                            "  WHERE f.run_id = r.id)) ORDER BY id LIMIT 1",
                            SQL_INT(first_id), SQL_INT(is_kept));
}

typedef enum { DELETE_OLD_WATCHED, THIN_OTHERS, DELETE_OTHERS, THIN_KEPT } Stage;

static int64_t oldest_deletable_run(Database *database, Stage stage, int64_t now_ns) {
    return database_integer(database,
                            "SELECT id FROM run_records AS r WHERE has_ended AND NOT " IS_KEPT
                            " AND (? OR is_watched AND started_at_ns + duration_ns < ?)"
                            " AND id < (SELECT max(id) FROM run_records) ORDER BY id LIMIT 1",
                            SQL_INT(stage == DELETE_OTHERS), SQL_INT(now_ns - ROLL_UP_WEEK_NS));
}

/* Halves the ages at which intervals are merged until the file fits, sparing those younger than `youngest_ns`. */
static bool coarsen_to(Database *database, int64_t bytes, int64_t youngest_ns, int64_t now_ns, GError **error) {
    Haste haste = {1, youngest_ns, "SELECT id FROM run_records AS r WHERE " IS_KEPT " AND (has_ended OR was_merged)"};
    while (haste.halvings <= MOST_HALVINGS && database_used_bytes(database) > bytes) {
        database_begin(database);
        haste.halvings += !roll_up_intervals(database, now_ns, &haste);
        if (!database_commit(database, error))
            return false;
    }
    return true;
}

static bool shrink_to(Database *database, int64_t bytes, Stage stage, int64_t now_ns, PruneReport *report,
                      GError **error) {
    bool deletes = stage == DELETE_OLD_WATCHED || stage == DELETE_OTHERS;
    for (int64_t last = 0, run; database_used_bytes(database) > bytes; last = run) {
        database_begin(database);
        run = deletes ? oldest_deletable_run(database, stage, now_ns)
                      : oldest_run_with_detail(database, last, stage == THIN_KEPT);
        if (!run)
            return database_commit(database, error);
        (deletes ? delete_run : thin_run)(database, run);
        removals_add(database, run, deletes, now_ns);
        if (!database_commit(database, error))
            return false;
        *(deletes ? &report->runs_deleted : &report->runs_thinned) += run != last;
    }
    return true;
}

static bool shrink(Database *database, int64_t size_cap, int64_t now_ns, PruneReport *report, GError **error) {
    /* A watch's older weeks go before its latest gets coarser. */
    int64_t target = size_cap / 100 * ROUTINE_TARGET_PERCENT;
    if (!coarsen_to(database, target, ROLL_UP_WEEK_NS, now_ns, error) ||
        !shrink_to(database, target, DELETE_OLD_WATCHED, now_ns, report, error) ||
        !coarsen_to(database, target, 0, now_ns, error))
        return false;
    target = database_used_bytes(database) > size_cap ? size_cap / 100 * TARGET_PERCENT : size_cap;
    if (!shrink_to(database, target, THIN_OTHERS, now_ns, report, error) ||
        !shrink_to(database, target, DELETE_OTHERS, now_ns, report, error) ||
        !shrink_to(database, size_cap, THIN_KEPT, now_ns, report, error))
        return false;
    database_begin(database);
    report->runs_thinned += database_integer(database, /* those that were only coarsened */
                                             "SELECT count(*) FROM removals JOIN run_records ON id = run"
                                             " WHERE removed_at_ns = ? AND pruned_until_ns = 0",
                                             SQL_INT(now_ns));
    removals_forget_oldest(database);
    report->is_over_cap = database_used_bytes(database) > size_cap;
    database_run_script(database, "PRAGMA incremental_vacuum");
    return database_commit(database, error);
}

bool prune_database(Database *database, int64_t size_cap, int64_t now_ns, PruneReport *report, GError **error) {
    *report = (PruneReport){0};
    for (bool has_more = true; has_more;) {
        database_begin(database);
        has_more = roll_up_intervals(database, now_ns, NULL) || roll_up_logs(database, now_ns);
        if (!database_commit(database, error))
            return false;
    }
    return database_used_bytes(database) > size_cap ? shrink(database, size_cap, now_ns, report, error)
                                                    : database_check(database, error);
}

bool prune_delete_run(Database *database, int64_t run_id, GError **error) {
    database_begin(database);
    delete_run(database, run_id);
    return database_commit(database, error);
}

void prune_return_space(Database *database) {
    int patience_ms = (int)database_integer(database, "PRAGMA busy_timeout");
    database_set_patience(database, 0);
    database_run_script(database, "PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)");
    database_check(database, NULL);
    database_set_patience(database, patience_ms);
}

int64_t prune_milestone(Database *database) {
    return database_integer(database, "SELECT max(id) + sum(has_ended) FROM run_records");
}
