#include "client/profctl/analysis/filter.h"

#include "client/profctl/analysis/filter.sql.h"
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_choice.h"

bool filter_chooses_functions(const Filter *filter) { return filter->pattern || filter->module; }

bool filter_is_set(const Filter *filter) { return filter_chooses_functions(filter) || filter->thread || filter->pid; }

/* `ids` may be NULL. */
static sqlite3_stmt *ask(const Filter *filter, Database *database, int64_t run, const char *sql, const char *ids) {
    return database_query(
        database,
        sql_fill(sql, "known", lookup_known_functions(), "is_module", sql_is_module, "is_thread", sql_is_thread),
        sql_named(":run", SQL_INT(run)), sql_named(":module", SQL_TEXT(filter->module)),
        sql_named(":thread", SQL_TEXT(filter->thread)), sql_named(":pid", SQL_INT(filter->pid)),
        sql_named(":ids", SQL_TEXT(ids)));
}

static bool has_rows(Database *database, sqlite3_stmt *query) {
    bool has_any = false;
    while (database_next_row(database, query))
        has_any = true;
    return has_any;
}

static bool check_module(const Filter *filter, Database *database, int64_t run, GError **error) {
    if (has_rows(database, ask(filter, database, run, sql_has_module, NULL)))
        return true;
    g_autofree char *known = NULL;
    sqlite3_stmt *row = ask(filter, database, run, sql_busiest_modules, NULL);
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
    database_run_script(database, sql_make_chosen_functions);
    database_next_row(database, ask(filter, database, run, sql_choose_functions, list));
    return database_check(database, error);
}

static bool choose_threads(Filter *filter, Database *database, int64_t run, GError **error) {
    sqlite3_stmt *row = ask(filter, database, run, sql_choose_threads, NULL);
    while (database_next_row(database, row)) {
        filter->thread_ids = sql_lasting_text(row, 0);
        filter->threads = sqlite3_column_int64(row, 1);
        filter->partial_threads = sqlite3_column_int64(row, 2);
    }
    int64_t all = database_integer(database, sql_count_threads, sql_named(":run", SQL_INT(run)));
    if (filter->threads && filter->threads == all) {
        filter->thread_ids = NULL;
        filter->partial_threads = 0;
    }
    /* A short thread may have kept calls, but no row of its own. */
    if (!filter->threads && has_rows(database, ask(filter, database, run, sql_has_kept_calls, NULL)))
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

GArray *filter_function_ids(const Filter *filter, Database *database) {
    if (!filter_chooses_functions(filter))
        return NULL;
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (sqlite3_stmt *row = database_query(database, sql_chosen_functions); database_next_row(database, row);)
        g_array_append_vals(ids, &(int64_t){sqlite3_column_int64(row, 0)}, 1);
    return ids;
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
