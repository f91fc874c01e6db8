#include "client/profctl/verbs/report/sources.h"

#include "client/profctl/analysis/source/excerpt.h"
#include "client/profctl/verbs/report/sources.sql.h"

enum { MOST_FUNCTIONS = 120, FUNCTIONS_PER_METRIC = 5, MOST_LINES = 15000, MOST_LINES_EACH = 2500 };

/* One of the two is NULL. */
typedef struct {
    Source *source;
    GError *trouble;
} Found;

static void free_found(void *data) {
    Found *found = data;
    g_clear_pointer(&found->source, source_free);
    g_clear_error(&found->trouble);
    g_free(found);
}

static json_t *list_lines(Database *database, sqlite3_stmt *row) {
    enum { MOST_BYTES = 240 };
    json_t *lines = rows_new("line count self_ns cpu_ns others_ns text");
    while (database_next_row(database, row)) {
        g_autofree char *text = g_strndup((const char *)sqlite3_column_text(row, EXCERPT_TEXT), MOST_BYTES);
        rows_add(lines, json_pack("[oooooo]", rows_value(row, EXCERPT_LINE), rows_value(row, EXCERPT_COUNT),
                                  rows_value(row, EXCERPT_SELF_NS), rows_value(row, EXCERPT_CPU_NS),
                                  rows_value(row, EXCERPT_OTHERS_NS), page_text(text)));
    }
    return lines;
}

json_t *sources_list(Database *database, int64_t run, char *const *folders) {
    g_autoptr(GHashTable) files = g_hash_table_new_full(NULL, NULL, NULL, free_found);
    json_t *list = json_array();
    sqlite3_stmt *function = database_query(database, sql_functions_with_source, sql_named(":run", SQL_INT(run)),
                                            sql_named(":per_metric", SQL_INT(FUNCTIONS_PER_METRIC)),
                                            sql_named(":most", SQL_INT(MOST_FUNCTIONS)));
    for (size_t room = MOST_LINES; database_next_row(database, function);) {
        json_int_t id = sqlite3_column_int64(function, 0);
        Excerpt excerpt = excerpt_of_function(database, run, id);
        if (!excerpt.file || !room)
            continue;
        Found *found = g_hash_table_lookup(files, excerpt.file);
        if (!found) {
            g_hash_table_insert(files, (void *)excerpt.file, found = g_new0(Found, 1));
            found->source = source_read(database, run, excerpt.file, folders, &found->trouble);
        }
        const Source *source = found->source;
        if (!source) {
            json_array_append_new(
                list, json_pack("{sI so}", "function_id", id, "missing", page_text(found->trouble->message)));
            continue;
        }
        excerpt.last = MIN(excerpt.last, excerpt.first + MOST_LINES_EACH);
        json_t *lines = list_lines(database, excerpt_rows(database, run, &(ChosenMetric){0}, &excerpt, source, false));
        room -= MIN(room, json_array_size(json_object_get(lines, "rows")));
        json_array_append_new(list,
                              json_pack("{sI sb so so}", "function_id", id, "is_newer", source->is_newer, "held_in",
                                        page_text(source->is_extracted ? source->path : NULL), "lines", lines));
    }
    return list;
}
