#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/output/render.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/sql.sql.h"
#include "client/profctl/verbs/verbs.h"

#include <errno.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static char *read_standard_input(GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    char block[4096];
    for (size_t length; !feof(stdin) && !ferror(stdin) && (length = fread(block, 1, sizeof block, stdin));)
        g_string_append_len(text, block, (gssize)length);
    if (!ferror(stdin))
        return g_strdup(text->str);
    (void)fail(error, "cannot read standard input: %s; give the query as an argument", g_strerror(errno));
    return NULL;
}

static bool refuse_writing(GError **error) {
    return fail(error, "'profctl sql' only reads; remove runs with 'profctl delete', or work on a copy with sqlite3");
}

/* ATTACH counts as reading, but names other files. */
static int authorize(void *unused, int action, const char *a, const char *b, const char *c, const char *d) {
    (void)unused, (void)a, (void)b, (void)c, (void)d;
    return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

static char *advise(Database *database, const char *message) {
    if (g_str_has_prefix(message, "no such column"))
        return g_strdup("'PRAGMA table_info(VIEW)' lists a view's columns");
    if (!g_str_has_prefix(message, "no such table"))
        return g_strdup("the query is in SQLite's dialect");
    char *advice = NULL;
    sqlite3_stmt *row = database_query(database, sql_list_of_views);
    while (database_next_row(database, row))
        advice = g_strdup((const char *)sqlite3_column_text(row, 0));
    return advice;
}

static bool report_failure(Database *database, sqlite3 *connection, GError **error) {
    g_autofree char *message = g_strdup(sqlite3_errmsg(connection));
    int code = sqlite3_errcode(connection);
    if (code == SQLITE_AUTH || code == SQLITE_READONLY || g_str_has_prefix(message, "cannot modify"))
        return refuse_writing(error);
    g_autofree char *advice = code == SQLITE_ERROR ? advise(database, message) : NULL;
    return fail(error, "the query failed: %s%s%s", message, advice ? "; " : "", advice ? advice : "");
}

static bool prepare(Database *database, const char *text, sqlite3_stmt **query, GError **error) {
    /* The statement is not the Database's, which would blame the file for a mistake in it. */
    sqlite3 *connection = sqlite3_db_handle(database_query(database, sql_anything));
    if (!database_check(database, error))
        return false;
    sqlite3_set_authorizer(connection, authorize, NULL);
    if (sqlite3_prepare_v2(connection, text, -1, query, &text) != SQLITE_OK)
        return report_failure(database, connection, error);
    if (!*query)
        return fail_usage(error, "the query is empty; try 'SELECT * FROM runs'");
    if (!sqlite3_stmt_readonly(*query))
        return refuse_writing(error);
    g_autoptr(sqlite3_stmt) second = NULL;
    if (sqlite3_prepare_v2(connection, text, -1, &second, NULL) != SQLITE_OK || second)
        return fail_usage(error, "there is more after the query's ';'; give one statement at a time");
    return true;
}

static bool bind_run(Database *database, sqlite3_stmt *query, const char *id_or_label, GError **error) {
    int index = sqlite3_bind_parameter_index(query, ":run");
    if (sqlite3_bind_parameter_count(query) > (index != 0))
        return fail_usage(error, "the only parameter is :run; write other values into the query");
    if (!index)
        return !id_or_label || fail_usage(error, "--run sets :run, which the query lacks; add 'WHERE run_id = :run'");
    int64_t run = run_find(database, id_or_label, error);
    sqlite3_bind_int64(query, index, run);
    return run != 0;
}

static bool print_answer(Database *database, sqlite3_stmt *query, Format format, GError **error) {
    int code = sqlite3_step(query);
    if (code == SQLITE_ROW || code == SQLITE_DONE) {
        Renderer *renderer = renderer_new(stdout, format, NULL, query);
        for (; code == SQLITE_ROW; code = sqlite3_step(query))
            renderer_add(renderer, query);
        if (renderer_finish(renderer).rows == 0 && format == FORMAT_TABLE)
            remark("no rows");
    }
    return code == SQLITE_DONE || report_failure(database, sqlite3_db_handle(query), error);
}

int verb_sql(int argc, char **argv, GError **error) {
    g_autofree char *format_name = NULL;
    g_autofree char *run = NULL;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_name, "How to print the rows (default: table)", "table|csv|json"},
        {"run", 0, 0, G_OPTION_ARG_STRING, &run, "The run that :run stands for (default: the latest)", "ID|LABEL"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {.synopsis = "QUERY",
                         .summary =
                             "Runs one SQL statement that only reads. A QUERY of - is read from standard input.\n\n"
                             "  profctl sql 'SELECT function, calls FROM function_stats WHERE run_id = :run'",
                         .options = options};
    g_auto(Settings) settings = {0};
    Format format;
    if (!command_parse(&usage, &argc, &argv, &settings, error) || !format_parse(format_name, &format, error))
        return 1;
    if (argc != 2)
        return !fail_usage(error, "give one query in quotes, or - to read it from standard input");
    g_autofree char *text = g_str_equal(argv[1], "-") ? read_standard_input(error) : g_strdup(argv[1]);
    g_autoptr(Database) database = text ? storage_open(&settings, false, error) : NULL;
    g_autoptr(sqlite3_stmt) query = NULL;
    return !(database && prepare(database, text, &query, error) && bind_run(database, query, run, error) &&
             print_answer(database, query, format, error));
}
