/* Only times are chosen on the server. Names are matched here, by the code that matches those of a file. */
#include "client/profctl/analysis/clickhouse/selection.h"

#include "client/profctl/analysis/clickhouse/later_columns.h"
#include "client/profctl/analysis/clickhouse/rows.h"
#include "client/profctl/analysis/clickhouse/selection.sql.h"
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/window.h"
#include "schema/common/tags.h"
#include "schema/store/format.h"

static const int64_t FAR_FUTURE_NS = INT64_C(4000000000000000000);

/* Any figure may be unknown here. */
static Database *open_empty(const char *name) {
    Database *database = database_open_scratch(name);
    database_run_script(database, sql_begin);
    g_autoptr(GRegex) constraint = g_regex_new("(?<!\\bIS) NOT NULL", 0, 0, NULL);
    for (int i = 0; i < format_version; i++) {
        g_autofree char *script = g_regex_replace_literal(constraint, format_migrations[i], -1, 0, "", 0, NULL);
        database_run_script(database, script);
    }
    for (const char *const *views = format_views; *views; views++)
        database_run_script(database, *views);
    return database;
}

/* There is no one run to count from, and the server's runs end now. */
static bool parse_times(const Selection *selection, Window *window, GError **error) {
    const char *texts[] = {selection->since, selection->until};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (window_is_offset(texts[i]) && *texts[i] != '-')
            return fail_usage(error, "'%s' is not a time for --from; write -5m for that long ago, or 03:12", texts[i]);
    int64_t now_ns = unix_now_ns();
    return window_parse(selection->since, selection->until, (Window){0, now_ns}, now_ns, window, error);
}

static bool fetch_spans(const Selection *selection, Server *server, Database *database, GError **error) {
    Window window;
    if (!parse_times(selection, &window, error))
        return false;
    const char *since = sql_format("%ld", selection->since ? window.since_ns : 0);
    const char *until = sql_format("%ld", selection->until ? window.until_ns : FAR_FUTURE_NS);
    const char *sql =
        sql_fill(sql_server_spans, "since", since, "until", until, "first", sql_fill(sql_server_nearest, "time", since),
                 "last", sql_fill(sql_server_nearest, "time", until));
    if (!rows_fetch(server, sql, NULL, database, "spans", sql_spans_columns, error))
        return false;
    int64_t grazed = database_run(database, sql_drop_empty_spans);
    if (grazed)
        remark("left out, for lying mostly outside the time window between two snapshots: %ld of the server's runs",
               grazed);
    return true;
}

static bool fetch_snapshots(Server *server, Database *database, GError **error) {
    if (!later_columns_look_for(server, database, error))
        return false;
    g_autoptr(GString) times = rows_as_text(database, sql_snapshot_times);
    const char *sql = sql_fill(sql_server_snapshots, "as_recorded", sql_as_recorded, "gaps",
                               later_columns_exist(database) ? "gaps" : "''");
    if (!rows_fetch(server, sql, (SentTable[]){{"times", "run UUID, at_ns Int64", times}, {0}}, database, "snapshots",
                    sql_fill(sql_snapshots_columns, "as_recorded", sql_as_recorded), error))
        return false;
    return database_integer(database, sql_has_all_snapshots) ||
           (database_check(database, error) &&
            fail(error, "%s lost snapshots while it was read; ask again", server_url(server)));
}

static void add_tags(Database *database, int64_t run, const char *list) {
    g_autoptr(GArray) tags = tags_parse(list, NULL);
    for (guint i = 0; i < tags->len; i++)
        database_run(database, sql_add_tag, sql_named(":run", SQL_INT(run)),
                     sql_named(":name", SQL_TEXT(g_array_index(tags, Tag, i).name)),
                     sql_named(":value", SQL_TEXT(g_array_index(tags, Tag, i).value)));
}

static void add_uuid(Database *database, int64_t run, const char *text) {
    guint8 uuid[16] = {0};
    for (size_t digits = 0; *text && digits < 2 * sizeof uuid; text++)
        if (g_ascii_isxdigit(*text)) {
            uuid[digits / 2] = (guint8)(uuid[digits / 2] << 4 | g_ascii_xdigit_value(*text));
            digits++;
        }
    database_run(database, sql_set_uuid, sql_named(":uuid", SQL_BLOB(uuid, sizeof uuid)),
                 sql_named(":run", SQL_INT(run)));
}

static void add_records(Database *database) {
    database_run_script(database, sql_fill(sql_add_records, "as_recorded", sql_as_recorded));
    sqlite3_stmt *row = database_query(database, sql_uuids_and_tags);
    while (database_next_row(database, row)) {
        add_uuid(database, sqlite3_column_int64(row, 0), (const char *)sqlite3_column_text(row, 1));
        add_tags(database, sqlite3_column_int64(row, 0), (const char *)sqlite3_column_text(row, 2));
    }
}

static bool keep_one(Database *database, const char *name) {
    return database_run(database, sql_keep_named, sql_named(":name", SQL_TEXT(name)));
}

static bool keep_named(const char *names, Database *database, const char *when, GError **error) {
    if (!*names)
        return fail_usage(error, "a label is empty; 'profctl query runs --from URL' lists them");
    database_run(database, sql_create_kept);
    g_auto(GStrv) items = keep_one(database, names) ? NULL : g_strsplit(names, ",", 0);
    for (char **item = items; item && *item; item++)
        if (!keep_one(database, g_strstrip(*item)))
            return database_check(database, error) &&
                   fail(error, "no run%s has the label or uuid '%s'; 'profctl query runs --from URL' lists them", when,
                        *item);
    database_run(database, sql_drop_unkept);
    return true;
}

static bool keep_chosen(const Selection *selection, Database *database, GError **error) {
    const char *when = selection->since || selection->until ? " in that time window" : "";
    if (selection->runs && !keep_named(selection->runs, database, when, error))
        return false;
    if (!database_integer(database, sql_count_runs))
        return database_check(database, error) &&
               fail(error, "%s has no runs%s; %s", database_path(database), when,
                    *when ? "widen it to take in the middle between two snapshots" : "send some with 'profctl push'");
    if (!selection->tags)
        return true;
    g_autofree char *tags = g_strjoinv(",", selection->tags);
    g_autoptr(GArray) ids = run_choice_list(&(RunChoice){.sum = true}, database, error);
    if (!ids || !run_choice_keep_tagged(tags, database, ids, error))
        return false;
    if (!ids->len)
        return fail(error, "%s%s has %s; 'profctl query runs --from URL' lists hosts and tags",
                    selection->runs ? "none of those runs" : "no run", when, tags);
    g_autofree char *list = lookup_id_list(ids);
    database_run(database, sql_drop_unlisted, sql_named(":runs", SQL_TEXT(list)));
    return database_check(database, error);
}

static void remark_on_window(Database *database) {
    for (sqlite3_stmt *row = database_query(database, sql_extent); database_next_row(database, row);)
        remark("from %s, by each run's nearest snapshots",
               window_text((Window){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)}));
}

Database *selection_open(const Selection *selection, Server *server, GError **error) {
    g_autoptr(Database) database = open_empty(server_url(server));
    if (!fetch_spans(selection, server, database, error) || !fetch_snapshots(server, database, error))
        return NULL;
    add_records(database);
    if (!keep_chosen(selection, database, error))
        return NULL;
    database_run(database, sql_drop_unused_bounds);
    if (selection->since || selection->until)
        remark_on_window(database);
    return g_steal_pointer(&database);
}
