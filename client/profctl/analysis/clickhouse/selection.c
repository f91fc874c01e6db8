/* Only times are chosen on the server. Names are matched here, by the code that matches those of a file. */
#include "client/profctl/analysis/clickhouse/selection.h"

#include "client/profctl/analysis/clickhouse/later_columns.h"
#include "client/profctl/analysis/clickhouse/rows.h"
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/window.h"
#include "schema/common/tags.h"
#include "schema/store/format.h"

static const int64_t FAR_FUTURE_NS = INT64_C(4000000000000000000);

/* Any figure may be unknown here. */
static Database *open_empty(const char *name) {
    Database *database = database_open_scratch(name);
    database_run_script(database, "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -64000; BEGIN");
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

/* Each bound is the nearest snapshot, or else the run's start, so an interval lies on the side where its middle is. */
static bool fetch_spans(const Selection *selection, Server *server, Database *database, GError **error) {
    Window window;
    if (!parse_times(selection, &window, error))
        return false;
    int64_t since_ns = selection->since ? window.since_ns : 0;
    int64_t until_ns = selection->until ? window.until_ns : FAR_FUTURE_NS;
#define NEAREST                                                                                                     \
    "if(min(abs(started_at_ns + at_ns - %1$ld)) <= abs(min(started_at_ns) - %1$ld) AND min(started_at_ns) < %1$ld," \
    " argMin(at_ns, abs(started_at_ns + at_ns - %1$ld)), -1)"
    const char *first = sql_format(NEAREST, since_ns), *last = sql_format(NEAREST, until_ns);
    const char *sql = sql_format("SELECT run, %s AS first_ns, %s AS last_ns, argMax(has_ended, at_ns * 2 + has_ended)"
                                 " FROM profd_snapshots GROUP BY run"
                                 " HAVING min(started_at_ns) < %ld AND max(started_at_ns + at_ns) > %ld",
                                 first, last, until_ns, since_ns);
    if (!rows_fetch(server, sql, NULL, database, "spans", "run PRIMARY KEY, first_ns INT, last_ns INT, has_ended INT",
                    error))
        return false;
    int64_t grazed = database_run(database, "DELETE FROM spans WHERE first_ns >= last_ns");
    if (grazed)
        remark("left out, for lying mostly outside the time window between two snapshots: %ld of the server's runs",
               grazed);
    return true;
}

#define AS_IN_RECORDS                                                                                       \
    "host, label, command, exit_status, is_timed, was_paused, incomplete, uncounted_calls, dropped_events," \
    " sample_event, sample_rate_hz, sampling_note, lost_samples, cut_samples"
#define GROWING "overhead_ns, samples, on_cpu_ns, sampled_cpu_ns"
#define OF_SNAPSHOTS \
    "edition, function_rows, stack_rows, has_calls, filter_rules, started_at_ns, " GROWING ", " AS_IN_RECORDS

static bool fetch_snapshots(Server *server, Database *database, GError **error) {
    g_autoptr(GString) times = rows_as_text(database, "SELECT run, last_ns FROM spans UNION ALL"
                                                      " SELECT run, first_ns FROM spans WHERE first_ns >= 0");
    if (!later_columns_look_for(server, database, error) ||
        !rows_fetch(server,
                    sql_format("SELECT run, at_ns, toUInt32(minute), arrayStringConcat(tags, ','), %s, " OF_SNAPSHOTS
                               " FROM profd_snapshots WHERE (run, at_ns) IN times"
                               " ORDER BY progress DESC, edition LIMIT 1 BY run, at_ns",
                               later_columns_exist(database) ? "gaps" : "''"),
                    (SentTable[]){{"times", "run UUID, at_ns Int64", times}, {0}}, database, "snapshots",
                    "run, at_ns INT, minute INT, tags, gaps, " OF_SNAPSHOTS ", PRIMARY KEY (run, at_ns)", error))
        return false;
    return database_integer(database, "SELECT (SELECT count(*) FROM snapshots) = count(*) + total(first_ns >= 0)"
                                      " FROM spans") ||
           (database_check(database, error) &&
            fail(error, "%s lost snapshots while it was read; ask again", server_url(server)));
}

static void add_tags(Database *database, int64_t run, const char *list) {
    g_autoptr(GArray) tags = tags_parse(list, NULL);
    for (guint i = 0; i < tags->len; i++)
        database_run(database, "INSERT OR REPLACE INTO tags (run_id, name, value) VALUES (?, ?, ?)", SQL_INT(run),
                     SQL_TEXT(g_array_index(tags, Tag, i).name), SQL_TEXT(g_array_index(tags, Tag, i).value));
}

static void add_uuid(Database *database, int64_t run, const char *text) {
    guint8 uuid[16] = {0};
    for (size_t digits = 0; *text && digits < 2 * sizeof uuid; text++)
        if (g_ascii_isxdigit(*text)) {
            uuid[digits / 2] = (guint8)(uuid[digits / 2] << 4 | g_ascii_xdigit_value(*text));
            digits++;
        }
    database_run(database, "UPDATE run_records SET uuid = ? WHERE id = ?", SQL_BLOB(uuid, sizeof uuid), SQL_INT(run));
}

#define GAIN(column) \
    "(SELECT iif(count(" column ") = count(*), sum(sign * " column "), NULL) FROM bounds WHERE id = b.id)"
#define GAINS GAIN("overhead_ns") ", " GAIN("samples") ", " GAIN("on_cpu_ns") ", " GAIN("sampled_cpu_ns")

static void add_records(Database *database) {
    database_run_script(
        database,
        "CREATE TEMP TABLE bounds AS SELECT dense_rank() OVER (ORDER BY CAST(started_at_ns AS INTEGER), run) AS id,"
        " iif(at_ns = last_ns, 1, -1) AS sign, * FROM spans JOIN snapshots USING (run);"
        "CREATE INDEX temp.bounds_by_id ON bounds (id); CREATE INDEX temp.bounds_by_run ON bounds (run);"
        "INSERT INTO run_records (id, started_at_ns, duration_ns, has_ended, " GROWING ", " AS_IN_RECORDS ")"
        " SELECT id, started_at_ns + max(first_ns, 0), last_ns - max(first_ns, 0), has_ended,"
        " " GAINS ", " AS_IN_RECORDS " FROM bounds AS b WHERE sign = 1;"
        "UPDATE run_records SET overhead_ns = 0 WHERE overhead_ns < 0;"
        "INSERT INTO rules (run_id, position, action, pattern, matched)"
        " SELECT b.id, key, json_extract(value, '$[0]'), json_extract(value, '$[1]'),"
        " json_extract(value, '$[2]') FROM bounds AS b, json_each(b.filter_rules) WHERE sign = 1;"
        "INSERT INTO run_gaps (run_id, missing, cause, start_ns, end_ns)"
        " SELECT b.id, json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]') AS since,"
        " json_extract(value, '$[3]') AS until FROM bounds AS b, json_each(nullif(b.gaps, ''))"
        " WHERE sign = 1 AND (until IS NULL OR (until > first_ns AND since < last_ns))");
    sqlite3_stmt *row = database_query(database, "SELECT id, run, tags FROM bounds WHERE sign = 1");
    while (database_next_row(database, row)) {
        add_uuid(database, sqlite3_column_int64(row, 0), (const char *)sqlite3_column_text(row, 1));
        add_tags(database, sqlite3_column_int64(row, 0), (const char *)sqlite3_column_text(row, 2));
    }
}

/* An id means nothing outside its file. */
static bool keep_named(const char *names, Database *database, const char *when, GError **error) {
    if (!*names)
        return fail_usage(error, "a label is empty; 'profctl query runs --from URL' lists them");
#define KEEP "INSERT OR REPLACE INTO kept (id) SELECT id FROM runs WHERE ? IN (label, uuid)"
    database_run_script(database, "CREATE TEMP TABLE kept (id INTEGER PRIMARY KEY)");
    g_auto(GStrv) items = database_run(database, KEEP, SQL_TEXT(names)) ? NULL : g_strsplit(names, ",", 0);
    for (char **item = items; item && *item; item++)
        if (!database_run(database, KEEP, SQL_TEXT(g_strstrip(*item))))
            return database_check(database, error) &&
                   fail(error, "no run%s has the label or uuid '%s'; 'profctl query runs --from URL' lists them", when,
                        *item);
    database_run(database, "DELETE FROM run_records WHERE id NOT IN kept");
    return true;
}

static bool keep_chosen(const Selection *selection, Database *database, GError **error) {
    const char *when = selection->since || selection->until ? " in that time window" : "";
    if (selection->runs && !keep_named(selection->runs, database, when, error))
        return false;
    if (!database_integer(database, "SELECT count(*) FROM run_records"))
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
    database_run(database, "DELETE FROM run_records WHERE id NOT IN (SELECT value FROM json_each('[' || ? || ']'))",
                 SQL_TEXT(list));
    return database_check(database, error);
}

static void remark_on_window(Database *database) {
    Window covered = {database_integer(database, "SELECT min(started_at_ns) FROM run_records"),
                      database_integer(database, "SELECT max(started_at_ns + duration_ns) FROM run_records")};
    remark("from %s, by each run's nearest snapshots", window_text(covered));
}

Database *selection_open(const Selection *selection, Server *server, GError **error) {
    g_autoptr(Database) database = open_empty(server_url(server));
    if (!fetch_spans(selection, server, database, error) || !fetch_snapshots(server, database, error))
        return NULL;
    add_records(database);
    if (!keep_chosen(selection, database, error))
        return NULL;
    database_run(database, "DELETE FROM bounds WHERE id NOT IN (SELECT id FROM run_records)");
    if (selection->since || selection->until)
        remark_on_window(database);
    return g_steal_pointer(&database);
}
