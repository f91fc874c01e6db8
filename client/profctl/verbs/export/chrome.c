/* Chrome's trace events, which Perfetto reads: the kept calls and regions, and the longest waits for locks. */
#include "client/profctl/verbs/export/job.h"

#define SPAN                             \
    "'ph', 'X', 'pid', pid, 'tid', tid," \
    " 'ts', json(printf('%.3f', start_ns / 1e3)), 'dur', json(printf('%.3f', duration_ns / 1e3))"
#define CALLERS_FIRST " ORDER BY start_ns, duration_ns DESC"

/* json_patch() drops what is null. */
static const char *const statements[] = {
    "SELECT json_object('ph', 'M', 'name', 'thread_name', 'pid', pid, 'tid', tid, 'args', json_object('name', name))"
    " FROM thread_stats WHERE run_id = ?1 AND tid AND name IS NOT NULL",
    "SELECT json_object('ph', 'M', 'name', 'process_name', 'pid', pid, 'args', json_object('name', name))"
    " FROM thread_stats WHERE run_id = ?1 AND tid = pid AND name IS NOT NULL",
    "SELECT json_object('name', function, 'cat', iif((SELECT module FROM function_stats WHERE function_id = "
    "c.function_id) = '[region]',"
    " 'region', 'call'), " SPAN ", 'args', json_patch('{}', json_object('call_id', id, 'mostly', state,"
    " 'estimated', nullif(estimated, 0), 'tags', json(tags)))) FROM call_log AS c WHERE run_id = ?1" CALLERS_FIRST,
    "SELECT json_object('name', 'waiting for ' || lock, 'cat', 'lock', " SPAN
    ", 'args', json_patch('{}', json_object('kind', lock_kind,"
    " 'holder_tid', holder_tid, 'holder_function', holder_function, 'holder_state', holder_state)))"
    " FROM lock_wait_log WHERE run_id = ?1",
};

bool export_chrome(const Export *export, GError **error) {
    if (!export_run(
            export,
            "SELECT 1 FROM call_log WHERE run_id = ?1 UNION ALL SELECT 1 FROM lock_wait_log WHERE run_id = ?1 LIMIT 1"))
        return database_check(export->database, error) &&
               fail(error, "%s has no kept calls; %s", run_name(export->database, export->run),
                    run_advice(export->database, export->run, "record it with --trace, and without --count-only"));
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", export->output);
    const char *separator = "\n";
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
        for (sqlite3_stmt *row = export_query(export, statements[i]); database_next_row(export->database, row);
             separator = ",\n")
            fprintf(export->output, "%s%s", separator, sqlite3_column_text(row, 0));
    fputs("\n]}\n", export->output);
    int64_t kept = export_run(export, "SELECT count(*) FROM call_log WHERE run_id = ?1");
    int64_t made = export_run(export, "SELECT sum(calls) FROM function_stats WHERE run_id = ?1");
    if (kept < made)
        remark("%ld of the run's %ld calls were kept; 'profctl record --keep-all PATTERN' keeps more", kept, made);
    return database_check(export->database, error);
}
