#include "client/profctl/run_choice.h"

#include "client/profctl/command.h"
#include "client/profctl/query/lookup.h"
#include "client/profctl/sum/sum.h"
#include "schema/common/tags.h"

void run_choice_clear(RunChoice *choice) {
    g_free(choice->run);
    g_strfreev(choice->tags);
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
    return add_ids(database,
                   database_query(database, "SELECT id FROM runs WHERE ? IN (CAST(id AS TEXT), uuid)", SQL_TEXT(name)),
                   ids) ||
           add_ids(database,
                   database_query(database,
                                  "SELECT id FROM runs WHERE ?1 IS NULL OR label = ?1 ORDER BY id DESC LIMIT ?2",
                                  SQL_TEXT(name), SQL_INT(takes_all ? -1 : 1)),
                   ids);
}

static bool add_item(Database *database, const char *item, bool takes_all, GArray *ids, GError **error) {
    if (add_named(database, item, takes_all, ids))
        return true;
    g_auto(GStrv) ends = g_strsplit(item ? item : "", "-", 2);
    int64_t first, last;
    if (g_strv_length(ends) < 2 || !g_ascii_string_to_signed(ends[0], 10, 0, INT64_MAX, &first, NULL) ||
        !g_ascii_string_to_signed(ends[1], 10, 0, INT64_MAX, &last, NULL))
        return command_find_run(database, item, error); /* which says what is missing */
    if (first > last)
        return fail_usage(error, "the runs '%s' go backwards; write %ld-%ld", item, last, first);
    sqlite3_stmt *range =
        database_query(database, "SELECT id FROM runs WHERE id BETWEEN ? AND ?", SQL_INT(first), SQL_INT(last));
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
        if (!database_integer(
                database,
                "SELECT value = ?3 OR value GLOB ?3 FROM (SELECT value FROM run_tags WHERE run_id = ?1 AND"
                " name = ?2 UNION ALL SELECT host FROM runs WHERE id = ?1 AND ?2 = 'host')",
                SQL_INT(run), SQL_TEXT(tag->name), SQL_TEXT(tag->value)))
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

GArray *run_choice_list(const RunChoice *choice, Database *database, GError **error) {
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (!add_items(choice, database, named, error) ||
        (choice->tags && !keep_some_tagged(choice, database, named, error)))
        return NULL;
    g_autofree char *list = lookup_id_list(named);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    add_ids(
        database,
        database_query(database, "SELECT DISTINCT value FROM json_each('[' || ? || ']') ORDER BY 1", SQL_TEXT(list)),
        ids);
    return database_check(database, error) ? g_steal_pointer(&ids) : NULL;
}

int64_t run_choice_open(const RunChoice *choice, Database *database, GError **error) {
    g_autoptr(GArray) ids = run_choice_list(choice, database, error);
    if (!ids)
        return 0;
    if (ids->len == 1)
        return g_array_index(ids, int64_t, 0);
    return sum_runs(database, ids, error) ? RUN_SUM : 0;
}

const char *run_name(Database *database, int64_t run) {
    const char *name = sql_format("run %ld", run);
    sqlite3_stmt *row = run == RUN_SUM ? database_query(database, "SELECT label FROM runs") : NULL;
    while (database_next_row(database, row))
        name = sql_lasting_text(row, 0);
    return name;
}

const char *run_advice(Database *database, int64_t run, const char *advice) {
    return database_integer(database, "SELECT imported_from IS NOT NULL FROM runs WHERE id = ?", SQL_INT(run))
               ? "it was imported, and its file has none"
               : advice;
}
