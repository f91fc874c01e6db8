/* A process that lives through several runs, as a watched one does, is one row. The tables become views, so that they
 * cost nothing unless someone asks. */
#include "client/profctl/analysis/sum/rss.h"

#include "client/profctl/analysis/run_choice.h"

/* `parts` has the columns of rss_processes. The latest run says what a process is now. */
static void list_processes(Database *database, const char *parts) {
    database_run_script(
        database,
        sql_format(
            "DROP TABLE temp.rss_processes; CREATE TEMP VIEW rss_processes AS"
            " SELECT %d AS run_id, pid, name, rss_bytes, iif(is_known, peak, NULL) AS peak_rss_bytes,"
            " seen AS seen_peak_rss_bytes, end_ns FROM (SELECT *, min(peak_rss_bytes NOT NULL) OVER same AS"
            " is_known, max(peak_rss_bytes) OVER same AS peak, max(seen_peak_rss_bytes) OVER same AS seen,"
            " max(run_id) OVER same AS latest FROM (%s) WINDOW same AS (PARTITION BY pid)) WHERE run_id = latest",
            RUN_SUM, parts));
}

void sum_rss_of_runs(Database *database, const char *runs) {
    list_processes(database, sql_format("SELECT * FROM main.rss_processes WHERE run_id IN (%s)", runs));
}

/* The processes `p` of the window's runs `s` that lived in it. */
#define LIVING " cut_spans AS s CROSS JOIN main.rss_processes AS p ON p.run_id = s.run"
#define OWN_READINGS " main.rss_readings WHERE run_id = p.run_id AND pid = p.pid"
/* Each with the reading that held as the window began, and those within it. */
#define READINGS                                                                                                     \
    LIVING " CROSS JOIN main.rss_readings AS r ON r.run_id = p.run_id AND r.pid = p.pid AND r.start_ns < s.until_ns" \
           " AND r.start_ns >= coalesce((SELECT max(start_ns) FROM" OWN_READINGS " AND start_ns <= s.since_ns"       \
           " AND coalesce(p.end_ns > s.since_ns, 1)), s.since_ns)"
#define MOST "iif(r.start_ns < s.since_ns, r.rss_bytes, r.most_rss_bytes)"
#define IS_WHOLE "s.since_ns = 0 AND s.until_ns >= (SELECT duration_ns FROM main.run_records WHERE id = s.run)"

/* The kernel's mark is no window's own, so a peak is known only if the mark was reached in the window. */
void sum_rss_of_window(Database *database) {
    list_processes(
        database, "SELECT p.run_id, p.pid, p.name, (SELECT rss_bytes FROM" OWN_READINGS " AND start_ns < s.until_ns"
                  " ORDER BY start_ns DESC) AS rss_bytes, iif(max(" MOST ") = p.peak_rss_bytes, p.peak_rss_bytes, NULL)"
                  " AS peak_rss_bytes, max(" MOST ") AS seen_peak_rss_bytes,"
                  " iif(p.end_ns <= s.until_ns, p.end_ns + s.offset_ns, NULL) AS end_ns"
                  " FROM" READINGS " GROUP BY p.run_id, p.pid");
    database_run_script(database, sql_format("DROP TABLE temp.rss_readings; CREATE TEMP VIEW rss_readings AS"
                                             " SELECT %d AS run_id, p.pid, max(r.start_ns, s.since_ns) + s.offset_ns AS"
                                             " start_ns, r.rss_bytes, " MOST " AS most_rss_bytes FROM" READINGS,
                                             RUN_SUM));
    database_run_script(database, "UPDATE temp.run_records SET seen_peak_rss_bytes = (SELECT max(bytes) FROM ("
                                  " SELECT seen_peak_rss_bytes AS bytes FROM cut_spans AS s"
                                  " CROSS JOIN main.run_records ON id = s.run WHERE " IS_WHOLE " UNION ALL SELECT " MOST
                                  " FROM" READINGS " WHERE NOT (" IS_WHOLE ")));"
                                  "UPDATE temp.run_records SET lacks_rss_peak = 1"
                                  " WHERE seen_peak_rss_bytes IS NOT peak_rss_bytes");
}
