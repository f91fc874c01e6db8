#include "client/profctl/analysis/filter.h"

#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_choice.h"

/* libm is libm.so.6 too. */
#define IS_MODULE "(module = ?2 OR module GLOB ?2 OR module GLOB ?2 || '.so*')"
#define IS_THREAD "?3 IN (0, pid) AND (?2 IS NULL OR CAST(tid AS TEXT) = ?2 OR name = ?2 OR name GLOB ?2)"

bool filter_chooses_functions(const Filter *filter) { return filter->pattern || filter->module; }

bool filter_is_set(const Filter *filter) { return filter_chooses_functions(filter) || filter->thread || filter->pid; }

static bool check_module(const Filter *filter, Database *database, int64_t run, GError **error) {
    if (database_integer(database, "SELECT 1 FROM " KNOWN_FUNCTIONS " WHERE run_id = ?1 AND " IS_MODULE " LIMIT 1",
                         SQL_INT(run), SQL_TEXT(filter->module)))
        return true;
    g_autofree char *known = NULL;
    sqlite3_stmt *row = database_query(database,
                                       "SELECT group_concat(module, ', ') FROM (SELECT module FROM function_stats"
                                       " WHERE run_id = ? GROUP BY 1 ORDER BY total(self_ns) DESC, 1 LIMIT 10)",
                                       SQL_INT(run));
    while (database_next_row(database, row))
        known = g_strdup((const char *)sqlite3_column_text(row, 0));
    return database_check(database, error) && fail(error, "%s has no module '%s'; the busiest that it has: %s",
                                                   run_name(database, run), filter->module, known ? known : "none");
}

static bool choose_functions(const Filter *filter, Database *database, int64_t run, GError **error) {
    if (filter->module && !check_module(filter, database, run, error))
        return false;
    g_autoptr(GArray) ids = filter->pattern ? lookup_pattern(database, run, filter->pattern) : NULL;
    g_autofree char *list = ids ? lookup_id_list(ids) : NULL;
    database_run_script(database, "CREATE TEMP TABLE chosen_functions (id INTEGER PRIMARY KEY)");
    database_run(database,
                 "INSERT INTO chosen_functions (id) SELECT function_id FROM " KNOWN_FUNCTIONS
                 " WHERE run_id = ?1 AND (?2 IS NULL OR " IS_MODULE ")"
                 " AND (?3 IS NULL OR +function_id IN (SELECT value FROM json_each('[' || ?3 || ']')))",
                 SQL_INT(run), SQL_TEXT(filter->module), SQL_TEXT(list));
    return database_check(database, error);
}

/* A short thread may have kept calls, but no row of its own. */
static bool has_kept_calls(const Filter *filter, Database *database, int64_t run) {
    return database_integer(database,
                            "SELECT 1 FROM (SELECT pid, tid, NULL AS name FROM call_log WHERE run_id = ?1)"
                            " WHERE " IS_THREAD " LIMIT 1",
                            SQL_INT(run), SQL_TEXT(filter->thread), SQL_INT(filter->pid));
}

static bool choose_threads(Filter *filter, Database *database, int64_t run, GError **error) {
    sqlite3_stmt *row = database_query(database,
                                       "SELECT coalesce(group_concat(thread_id), ''), count(*), total(partial)"
                                       " FROM thread_stats WHERE run_id = ?1 AND " IS_THREAD,
                                       SQL_INT(run), SQL_TEXT(filter->thread), SQL_INT(filter->pid));
    while (database_next_row(database, row)) {
        filter->thread_ids = sql_lasting_text(row, 0);
        filter->threads = sqlite3_column_int64(row, 1);
        filter->partial_threads = sqlite3_column_int64(row, 2);
    }
    int64_t all = database_integer(database, "SELECT count(*) FROM thread_stats WHERE run_id = ?", SQL_INT(run));
    if (filter->threads && filter->threads == all) {
        filter->thread_ids = NULL;
        filter->partial_threads = 0;
    }
    if (!filter->threads && has_kept_calls(filter, database, run))
        filter->partial_threads = filter->threads = 1;
    if (!database_check(database, error))
        return false;
    if (filter->threads)
        return true;
    if (!filter->thread)
        return fail(error, "%s has no process %ld; 'profctl query threads' lists them", run_name(database, run),
                    filter->pid);
    return fail(error, "%s has no thread '%s'%s; 'profctl query threads' lists them", run_name(database, run),
                filter->thread, filter->pid ? " in that process" : "");
}

bool filter_resolve(Filter *filter, Database *database, int64_t run, GError **error) {
    return (!filter_chooses_functions(filter) || choose_functions(filter, database, run, error)) &&
           (!(filter->thread || filter->pid) || choose_threads(filter, database, run, error));
}

/* The + keeps SQLite from trying every chosen function against every other key of an index. */
const char *filter_functions(const Filter *filter, const char *column) {
    return filter_chooses_functions(filter) ? sql_format("+%s IN chosen_functions", column) : "1";
}

const char *filter_threads(const Filter *filter, const char *column) {
    return filter->thread_ids ? sql_format("%s IN (%s)", column, filter->thread_ids) : "1";
}

void filter_describe(const Filter *filter, GString *remarks) {
    if (filter->pattern)
        g_string_append_printf(remarks, "; only names that match '%s'", filter->pattern);
    if (filter->module)
        g_string_append_printf(remarks, "; only module '%s'", filter->module);
    if (filter->pid)
        g_string_append_printf(remarks, "; only process %ld", filter->pid);
    if (filter->thread && filter->threads > 1)
        g_string_append_printf(remarks, "; only the %ld threads '%s'", filter->threads, filter->thread);
    else if (filter->thread)
        g_string_append_printf(remarks, "; only thread '%s'", filter->thread);
    if (filter->partial_threads)
        g_string_append(remarks, "; partial: some of its calls and time are in a row for several threads");
}
