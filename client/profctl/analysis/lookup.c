#include "client/profctl/analysis/lookup.h"

#include "client/profctl/analysis/lookup.sql.h"
#include "client/profctl/analysis/run_choice.h"
#include "schema/common/near_names.h"
#include "schema/common/pattern.h"

#include <string.h>

enum { MOST_SUGGESTED = 5 };

typedef struct {
    int64_t id, weight;
    int remoteness;
    char *label;
} Candidate;

static void candidate_clear(void *candidate) { g_free(((Candidate *)candidate)->label); }

static int by_promise(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    if (a->remoteness != b->remoteness)
        return a->remoteness - b->remoteness;
    return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1) : (a->id > b->id) - (a->id < b->id);
}

const char *lookup_known_functions(void) { return sql_known_functions; }

static sqlite3_stmt *all_functions(Database *database, int64_t run) {
    return database_query(database, sql_fill(sql_all_functions, "known", sql_known_functions),
                          sql_named(":run", SQL_INT(run)));
}

static const char *text_of(sqlite3_stmt *row, int column) { return (const char *)sqlite3_column_text(row, column); }

static char *suggest(Database *database, int64_t run, const char *text) {
    const char *colon = pattern_file_end(text);
    g_autoptr(GString) bare = g_string_new(NULL);
    name_shorten(colon ? colon + 1 : text, 0, bare);
    g_autoptr(GArray) near = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_array_set_clear_func(near, candidate_clear);
    for (sqlite3_stmt *row = all_functions(database, run); database_next_row(database, row);) {
        const char *name = text_of(row, 2), *path = colon ? text_of(row, 3) : NULL;
        Candidate candidate = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                               name_remoteness(bare->str, name), NULL};
        if (candidate.remoteness < 0)
            continue;
        g_autofree char *file = path ? g_path_get_basename(path) : NULL;
        candidate.label = g_strdup_printf("'%s%s%s'", file ? file : "", file ? ":" : "", name);
        g_array_append_val(near, candidate);
    }
    g_array_sort(near, by_promise);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    guint taken = 0;
    for (; taken < near->len && labels->len < MOST_SUGGESTED; taken++) {
        char *label = g_array_index(near, Candidate, taken).label;
        if (!g_ptr_array_find_with_equal_func(labels, label, g_str_equal, NULL))
            g_ptr_array_add(labels, label);
    }
    if (labels->len == 0)
        return g_strdup("'profctl query top functions --limit 0' lists those that ran");
    g_ptr_array_add(labels, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)labels->pdata);
    return taken < near->len ? g_strdup_printf("did you mean %s, or one of %u more?", list, near->len - taken)
                             : g_strdup_printf("did you mean %s?", list);
}

GArray *lookup_function(Database *database, int64_t run, const char *text, GError **error) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Candidate));
    PatternFit best = FIT_GLOB;
    for (sqlite3_stmt *row = all_functions(database, run); database_next_row(database, row);) {
        PatternFit fit = pattern_fit_in_module(text, text_of(row, 2), text_of(row, 3), text_of(row, 4));
        if (fit < best)
            continue;
        if (fit > best)
            g_array_set_size(found, 0);
        best = fit;
        Candidate candidate = {.id = sqlite3_column_int64(row, 0), .weight = sqlite3_column_int64(row, 1)};
        g_array_append_val(found, candidate);
    }
    g_autofree char *advice = found->len ? NULL : suggest(database, run, text);
    if (!database_check(database, error))
        return NULL;
    if (advice) {
        (void)fail(error, "%s has no function '%s'; %s", run_name(database, run), text, advice);
        return NULL;
    }
    g_array_sort(found, by_promise);
    GArray *ids = g_array_sized_new(FALSE, FALSE, sizeof(int64_t), found->len);
    for (guint i = 0; i < found->len; i++)
        g_array_append_val(ids, g_array_index(found, Candidate, i).id);
    return ids;
}

GArray *lookup_pattern(Database *database, int64_t run, const char *pattern) {
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (sqlite3_stmt *row = all_functions(database, run); database_next_row(database, row);) {
        int64_t id = sqlite3_column_int64(row, 0);
        if (pattern_fit_in_module(pattern, text_of(row, 2), text_of(row, 3), text_of(row, 4)))
            g_array_append_val(ids, id);
    }
    return ids;
}

GHashTable *lookup_places(Database *database, int64_t run) {
    GHashTable *places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    sqlite3_stmt *row =
        database_query(database, sql_fill(sql_places, "known", sql_known_functions), sql_named(":run", SQL_INT(run)));
    while (database_next_row(database, row))
        g_hash_table_insert(places, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)), g_strdup(text_of(row, 1)));
    return places;
}

static void is_named(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments) {
    const char *pattern = (const char *)sqlite3_value_text(arguments[0]),
               *name = (const char *)sqlite3_value_text(arguments[1]);
    sqlite3_result_int(context,
                       pattern && name &&
                           pattern_fit_in_module(pattern, name, NULL, (const char *)sqlite3_value_text(arguments[2])));
}

void lookup_add_sql_function(Database *database) { database_add_function(database, "is_named", is_named); }

char *lookup_id_list(const GArray *ids) {
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < ids->len; i++)
        g_string_append_printf(list, "%s%ld", i ? "," : "", g_array_index(ids, int64_t, i));
    return g_string_free(list, FALSE);
}
