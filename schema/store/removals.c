#include "schema/store/removals.h"

#include "schema/store/id_ranges.h"

enum { MOST_REMOVALS = 1000 };

void removals_add(Database *database, int64_t run_id, bool is_deleted, int64_t now_ns) {
    database_run(database, "INSERT OR REPLACE INTO removals (run, is_deleted, removed_at_ns) VALUES (?, ?, ?)",
                 SQL_INT(run_id), SQL_INT(is_deleted), SQL_INT(now_ns));
}

/* Those of one time stay together, so that the latest pruning can always be told in full. */
void removals_forget_oldest(Database *database) {
    database_run(database,
                 "DELETE FROM removals WHERE removed_at_ns <"
                 " (SELECT removed_at_ns FROM removals ORDER BY 1 DESC LIMIT 1 OFFSET ?)",
                 SQL_INT(MOST_REMOVALS));
}

int64_t removals_latest_ns(Database *database) {
    return database_integer(database, "SELECT max(removed_at_ns) FROM removals");
}

static char *name_runs(Database *database, bool is_deleted, int64_t since_ns) {
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(int64_t));
    sqlite3_stmt *row =
        database_query(database, "SELECT run FROM removals WHERE is_deleted = ? AND removed_at_ns >= ? ORDER BY run",
                       SQL_INT(is_deleted), SQL_INT(since_ns));
    while (database_next_row(database, row))
        g_array_append_vals(runs, &(int64_t){sqlite3_column_int64(row, 0)}, 1);
    g_autofree char *ids = id_ranges(runs);
    return runs->len ? g_strconcat(runs->len > 1 ? "runs " : "run ", ids, NULL) : NULL;
}

char *removals_describe(Database *database, int64_t since_ns) {
    g_autofree char *deleted = name_runs(database, true, since_ns);
    g_autofree char *thinned = name_runs(database, false, since_ns);
    if (!deleted && !thinned)
        return NULL;
    GString *text = g_string_new("the size cap");
    if (deleted)
        g_string_append_printf(text, " deleted %s%s", deleted, thinned ? " and" : "");
    if (thinned)
        g_string_append_printf(text, " removed detail, but no totals, from %s", thinned);
    return g_string_free(text, FALSE);
}
