#include "client/profctl/analysis/lookup.h"

#include "client/profctl/analysis/names.h"
#include "client/profctl/analysis/run_choice.h"
#include "schema/common/pattern.h"

#include <string.h>

enum { MOST_SUGGESTED = 5 };

/* Only the functions that fit best are taken, so `parse` is not also `json::parse(char const*)`. */
typedef enum { FIT_NONE, FIT_IN_SCOPE, FIT_SHORTENED, FIT_EXACT } Fit;

typedef struct {
    const char *text;
    char *file; /* NULL for any */
    const char *name;
    unsigned parts;
    GString *shortened, *bare, *scratch;
} Wanted;

static void wanted_clear(Wanted *wanted) {
    g_free(wanted->file);
    g_string_free(wanted->shortened, TRUE);
    g_string_free(wanted->bare, TRUE);
    g_string_free(wanted->scratch, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wanted, wanted_clear)

static Wanted wanted_from(const char *text) {
    Wanted wanted = {text, NULL, text, 0, g_string_new(NULL), g_string_new(NULL), g_string_new(NULL)};
    const char *colon = pattern_file_end(text);
    if (colon) {
        const char *file = g_str_has_prefix(text, "./") ? text + 2 : text;
        wanted.file = g_strndup(file, (size_t)(colon - file));
        wanted.name = colon + 1;
    }
    wanted.parts =
        name_shorten(wanted.name + (g_str_has_prefix(wanted.name, "::") ? 2 : 0), NAME_ALL_PARTS, wanted.shortened);
    name_shorten(wanted.name, 0, wanted.bare);
    return wanted;
}

static bool is_in_file(const char *path, const char *file) {
    if (!path || !g_str_has_suffix(path, file))
        return false;
    size_t start = strlen(path) - strlen(file);
    return start == 0 || path[start - 1] == '/';
}

static Fit fit_of_name(Wanted *wanted, const char *name) {
    if (g_str_equal(name, wanted->name))
        return FIT_EXACT;
    if (!strstr(name, name_without_scope(wanted->bare->str)))
        return FIT_NONE;
    name_shorten(name, wanted->parts, wanted->scratch);
    if (g_string_equal(wanted->scratch, wanted->shortened))
        return FIT_SHORTENED;
    return name_ends_with(wanted->scratch->str, wanted->shortened->str) ? FIT_IN_SCOPE : FIT_NONE;
}

static Fit fit_of(Wanted *wanted, const char *name, const char *path) {
    if (g_str_equal(name, wanted->text)) /* a region's name may have a colon */
        return FIT_EXACT;
    return wanted->file && !is_in_file(path, wanted->file) ? FIT_NONE : fit_of_name(wanted, name);
}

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

static sqlite3_stmt *all_functions(Database *database, int64_t run) {
    return database_query(
        database, "SELECT function_id, weight, function, file FROM " KNOWN_FUNCTIONS " WHERE run_id = ?", SQL_INT(run));
}

static const char *text_of(sqlite3_stmt *row, int column) { return (const char *)sqlite3_column_text(row, column); }

static char *suggest(Database *database, int64_t run, Wanted *wanted) {
    g_autoptr(GArray) near = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_array_set_clear_func(near, candidate_clear);
    for (sqlite3_stmt *row = all_functions(database, run); database_next_row(database, row);) {
        const char *name = text_of(row, 2), *path = wanted->file ? text_of(row, 3) : NULL;
        Candidate candidate = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                               name_remoteness(wanted->bare->str, name), NULL};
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
    g_auto(Wanted) wanted = wanted_from(text);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Candidate));
    Fit best = FIT_IN_SCOPE;
    for (sqlite3_stmt *row = all_functions(database, run); database_next_row(database, row);) {
        Fit fit = fit_of(&wanted, text_of(row, 2), text_of(row, 3));
        if (fit < best)
            continue;
        if (fit > best)
            g_array_set_size(found, 0);
        best = fit;
        Candidate candidate = {.id = sqlite3_column_int64(row, 0), .weight = sqlite3_column_int64(row, 1)};
        g_array_append_val(found, candidate);
    }
    g_autofree char *advice = found->len ? NULL : suggest(database, run, &wanted);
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
        if (pattern_matches(pattern, text_of(row, 2), text_of(row, 3)))
            g_array_append_val(ids, id);
    }
    return ids;
}

char *lookup_id_list(const GArray *ids) {
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < ids->len; i++)
        g_string_append_printf(list, "%s%ld", i ? "," : "", g_array_index(ids, int64_t, i));
    return g_string_free(list, FALSE);
}
