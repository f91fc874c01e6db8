#include "client/profctl/query/rss.h"

#include "client/profctl/query/render.h"

const char *rss_describe_peak(Database *database, int64_t run) {
    sqlite3_stmt *row = database_query(database,
                                       "SELECT" RSS_PEAK_COLUMNS ", seen_peak_rss_bytes,"
                                       " (SELECT count(DISTINCT pid) > 1 FROM (SELECT pid FROM process_rss"
                                       "  WHERE run_id = ?1 UNION ALL SELECT pid FROM thread_stats WHERE run_id = ?1))"
                                       " FROM runs WHERE id = ?1 AND seen_peak_rss_bytes",
                                       SQL_INT(run));
    const char *text = NULL;
    while (database_next_row(database, row)) {
        g_autofree char *peak = format_bytes(sqlite3_column_int64(row, 0));
        g_autofree char *seen = format_bytes(sqlite3_column_int64(row, 2));
        text = sql_format("peak RSS %s%s%s%s", sqlite3_column_int(row, 1) ? "at least " : "", peak,
                          sqlite3_column_int(row, 3) ? " in the largest process" : "",
                          g_str_equal(peak, seen) ? "" : sql_format(" since it started, and %s seen in the run", seen));
    }
    return text;
}
