#include "client/profctl/analysis/run_choice.h"

#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_choice.sql.h"
#include "client/profctl/analysis/run_window.h"
#include "client/profctl/analysis/sum/sum.h"
#include "client/profctl/analysis/window.h"
#include "schema/common/tags.h"

/* How far back a watch's name reaches without a window. Its latest run alone may have only just begun. */
static const int64_t LATELY_NS = 3600 * (int64_t)1000000000;

int64_t run_find(Database *database, const char *id_or_label, GError **error) {
    int64_t id = database_integer(database, sql_find_run, sql_named(":name", SQL_TEXT(id_or_label)));
    if (!database_check(database, error) || id)
        return id;
    if (id_or_label)
        return fail(error, "no run has the id or label '%s'; 'profctl query runs' lists them", id_or_label);
    return fail(error, "%s has no runs yet; run 'profctl record -- COMMAND', or a program built with 'profctl flags'",
                database_path(database));
}

void run_choice_clear(RunChoice *choice) {
    g_free(choice->run);
    g_strfreev(choice->tags);
    g_free(choice->since);
    g_free(choice->until);
}

bool run_choice_is_set(const RunChoice *choice) { return choice->run || choice->tags || choice->sum; }

static bool add_ids(Database *database, sqlite3_stmt *row, GArray *ids) {
    guint before = ids->len;
    while (database_next_row(database, row)) {
        int64_t id = sqlite3_column_int64(row, 0);
        g_array_append_val(ids, id);
    }
    return ids->len > before;
}

static bool add_named(Database *database, const char *name, bool takes_all, GArray *ids) {
    SqlValue named = sql_named(":name", SQL_TEXT(name));
    return add_ids(database, database_query(database, sql_run_by_id_or_uuid, named), ids) ||
           add_ids(database,
                   database_query(database, sql_runs_by_label, named, sql_named(":takes_all", SQL_INT(takes_all))),
                   ids);
}

static bool add_item(Database *database, const char *item, bool takes_all, GArray *ids, GError **error) {
    if (add_named(database, item, takes_all, ids))
        return true;
    g_auto(GStrv) ends = g_strsplit(item ? item : "", "-", 2);
    int64_t first, last;
    if (g_strv_length(ends) < 2 || !g_ascii_string_to_signed(ends[0], 10, 0, INT64_MAX, &first, NULL) ||
        !g_ascii_string_to_signed(ends[1], 10, 0, INT64_MAX, &last, NULL))
        return run_find(database, item, error); /* which says what is missing */
    if (first > last)
        return fail_usage(error, "the runs '%s' go backwards; write %ld-%ld", item, last, first);
    sqlite3_stmt *range = database_query(database, sql_runs_in_range, sql_named(":first", SQL_INT(first)),
                                         sql_named(":last", SQL_INT(last)));
    return add_ids(database, range, ids) ||
           (database_check(database, error) &&
            fail(error, "no run has an id from %ld to %ld; 'profctl query runs' lists them", first, last));
}

static bool add_items(const RunChoice *choice, Database *database, GArray *ids, GError **error) {
    bool takes_all = choice->sum || choice->tags;
    if (!choice->run || !*choice->run)
        return add_item(database, choice->run, takes_all, ids, error);
    if (add_named(database, choice->run, takes_all, ids)) /* a label may have a comma */
        return true;
    g_auto(GStrv) items = g_strsplit(choice->run, ",", 0);
    for (char **item = items; *item; item++)
        if (!add_item(database, g_strstrip(*item), takes_all, ids, error))
            return false;
    return true;
}

static bool has_tags(Database *database, int64_t run, const GArray *tags) {
    for (const Tag *tag = (const Tag *)tags->data; tag < (const Tag *)tags->data + tags->len; tag++)
        if (!database_integer(database, sql_has_tag, sql_named(":run", SQL_INT(run)),
                              sql_named(":name", SQL_TEXT(tag->name)), sql_named(":value", SQL_TEXT(tag->value))))
            return false;
    return true;
}

bool run_choice_keep_tagged(const char *list, Database *database, GArray *ids, GError **error) {
    g_autoptr(GArray) tags = tags_parse(list, error);
    if (*error)
        return false;
    if (tags->len == 0)
        return fail_usage(error, "--tag is empty; write NAME=VALUE");
    guint kept = 0;
    for (guint i = 0; i < ids->len; i++)
        if (has_tags(database, g_array_index(ids, int64_t, i), tags))
            g_array_index(ids, int64_t, kept++) = g_array_index(ids, int64_t, i);
    g_array_set_size(ids, kept);
    return database_check(database, error);
}

static bool keep_some_tagged(const RunChoice *choice, Database *database, GArray *ids, GError **error) {
    g_autofree char *list = g_strjoinv(",", choice->tags);
    return run_choice_keep_tagged(list, database, ids, error) &&
           (ids->len || fail(error, "%s has %s; 'profctl query runs' lists hosts and tags",
                             choice->run ? "none of those runs" : "no run", list));
}

static GArray *list_named(const RunChoice *choice, Database *database, GError **error) {
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (!add_items(choice, database, named, error) ||
        (choice->tags && !keep_some_tagged(choice, database, named, error)))
        return NULL;
    g_autofree char *list = lookup_id_list(named);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    add_ids(database, database_query(database, sql_distinct_ids, sql_named(":runs", SQL_TEXT(list))), ids);
    return database_check(database, error) ? g_steal_pointer(&ids) : NULL;
}

static int64_t last_of(const GArray *ids) { return g_array_index(ids, int64_t, ids->len - 1); }

static bool is_watch(Database *database, const GArray *ids) {
    return ids->len == 1 && database_integer(database, sql_is_watched, sql_named(":run", SQL_INT(last_of(ids))));
}

static bool names_one_run(const RunChoice *choice, Database *database) {
    return database_integer(database, sql_run_by_id_or_uuid, sql_named(":name", SQL_TEXT(choice->run)));
}

static GArray *list_alike(Database *database, int64_t run) {
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    add_ids(database, database_query(database, sql_runs_alike, sql_named(":run", SQL_INT(run))), ids);
    return ids;
}

static void replace(GArray **ids, GArray *others) {
    g_array_unref(*ids);
    *ids = others;
}

static bool has_clock_time(const RunChoice *choice) {
    return (choice->since && !window_is_offset(choice->since)) || (choice->until && !window_is_offset(choice->until));
}

static bool is_left_open(const RunChoice *choice) {
    return !run_choice_is_set(choice) && has_clock_time(choice) && !window_is_offset(choice->since) &&
           !window_is_offset(choice->until);
}

GArray *run_choice_find(const RunChoice *choice, Database *database, Window *window, GError **error) {
    g_autoptr(GArray) ids = list_named(choice, database, error);
    if (!ids)
        return NULL;
    bool is_by_label = ids->len == 1 && !choice->sum && !choice->tags && !names_one_run(choice, database);
    bool is_of_watch = is_by_label && is_watch(database, ids);
    if (is_of_watch)
        replace(&ids, list_alike(database, last_of(ids)));
    Window recorded = run_window_extent(database, ids);
    if (!window_parse(choice->since, choice->until, recorded, unix_now_ns(), window, error))
        return NULL;
    int64_t latest = is_left_open(choice) ? run_window_latest(database, *window) : 0;
    if (is_by_label && has_clock_time(choice))
        replace(&ids, list_alike(database, latest ? latest : last_of(ids)));
    else if (is_of_watch && !run_choice_has_window(choice) && ids->len > 1)
        replace(&ids, run_window_keep(database, ids, (Window){recorded.until_ns - LATELY_NS, WINDOW_NO_END}));
    return database_check(database, error) ? g_steal_pointer(&ids) : NULL;
}

GArray *run_choice_list(const RunChoice *choice, Database *database, GError **error) {
    Window window;
    g_autoptr(GArray) ids = run_choice_find(choice, database, &window, error);
    return ids && run_choice_has_window(choice) ? run_window_keep(database, ids, window) : g_steal_pointer(&ids);
}

void run_choice_tell(const RunChoice *choice, Database *database, const GArray *ids, Window window) {
    if (is_left_open(choice))
        run_window_tell_others(database, ids, window);
    if (run_choice_has_window(choice) || choice->sum || choice->tags || names_one_run(choice, database))
        return;
    sqlite3_stmt *row = database_query(database, sql_label_of_watch, sql_named(":run", SQL_INT(last_of(ids))),
                                       sql_named(":name", SQL_TEXT(choice->run)));
    for (const char *stretch = window_text(run_window_extent(database, ids)); database_next_row(database, row);)
        remark("the watch %s from %s; choose another time with --since and --until",
               (const char *)sqlite3_column_text(row, 0), stretch);
}

int64_t run_choice_open(const RunChoice *choice, Database *database, GError **error) {
    Window window;
    g_autoptr(GArray) ids = run_choice_find(choice, database, &window, error);
    if (!ids)
        return 0;
    run_choice_tell(choice, database, ids, window);
    if (run_choice_has_window(choice))
        return run_window_open(database, ids, window, error) ? RUN_SUM : 0;
    if (ids->len == 1)
        return g_array_index(ids, int64_t, 0);
    return sum_runs(database, ids, error) ? RUN_SUM : 0;
}

const char *run_name(Database *database, int64_t run) {
    const char *name = sql_format("run %ld", run);
    sqlite3_stmt *row = run == RUN_SUM ? database_query(database, sql_label_of_sum) : NULL;
    while (database_next_row(database, row))
        name = sql_lasting_text(row, 0);
    return name;
}

const char *run_advice(Database *database, int64_t run, const char *advice) {
    return database_integer(database, sql_is_imported, sql_named(":run", SQL_INT(run)))
               ? "it was imported, and its file has none"
               : advice;
}
