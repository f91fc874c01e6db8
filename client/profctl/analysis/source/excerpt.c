#include "client/profctl/analysis/source/excerpt.h"

#include "client/profctl/analysis/source/excerpt.sql.h"

#include <string.h>

enum { MOST_CLOSING_LINES = 2000 };

static bool ends_in(const char *path, const char *tail) {
    size_t start = strlen(path) - strlen(tail);
    return g_str_has_suffix(path, tail) && (start == 0 || path[start - 1] == '/');
}

static const char *lines_of(const ChosenMetric *metric) {
    return sql_fill(sql_lines_and_calls, "lines", metric_rows(metric, METRIC_OF_LINES), "edges",
                    metric_rows(metric, METRIC_OF_EDGES), "id", sql_format("%ld", metric->id));
}

static bool is_named(const char *file, const char *path) {
    g_autofree char *own = g_canonicalize_filename(file, NULL);
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    return ends_in(file, path) || g_str_equal(own, whole);
}

static bool is_compiled_from(Database *database, int64_t run, const char *file, const char *path) {
    bool is_so = false;
    sqlite3_stmt *row =
        database_query(database, sql_unit_of_file, sql_named(":run", SQL_INT(run)), sql_named(":file", SQL_TEXT(file)));
    while (database_next_row(database, row))
        is_so = is_named((const char *)sqlite3_column_text(row, 0), path);
    return is_so;
}

/* An amalgamation has no lines under its own name, so it stands for the files that it holds. */
GArray *excerpts_of_files(Database *database, int64_t run, const ChosenMetric *metric, const char *path) {
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(Excerpt));
    g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(Excerpt));
    sqlite3_stmt *row =
        database_query(database, metric->name ? sql_fill(sql_files_of_metric, "rows", lines_of(metric)) : sql_files,
                       sql_named(":run", SQL_INT(run)));
    while (database_next_row(database, row)) {
        Excerpt excerpt = {.file = sql_lasting_text(row, 0), .first = 1, .last = G_MAXINT};
        if (!path || is_named(excerpt.file, path))
            g_array_append_val(named, excerpt);
        else if (is_compiled_from(database, run, excerpt.file, path))
            g_array_append_val(held, excerpt);
    }
    return g_array_ref(named->len ? named : held);
}

static int by_place(const void *left, const void *right) {
    const Excerpt *a = left, *b = right;
    return a->file != b->file ? strcmp(a->file, b->file) : a->first - b->first;
}

Excerpt excerpt_of_function(Database *database, int64_t run, int64_t id) {
    sqlite3_stmt *row = database_query(database, sql_fill(sql_extent, "measured", sql_measured_lines),
                                       sql_named(":run", SQL_INT(run)), sql_named(":function", SQL_INT(id)));
    Excerpt excerpt = {0};
    while (database_next_row(database, row))
        excerpt = (Excerpt){sql_lasting_text(row, 0), sqlite3_column_int(row, 1), sqlite3_column_int(row, 2),
                            sql_format("%ld", id)};
    return excerpt;
}

GArray *excerpts_of_functions(Database *database, int64_t run, const GArray *ids) {
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Excerpt));
    for (guint i = 0; i < ids->len; i++) {
        Excerpt excerpt = excerpt_of_function(database, run, g_array_index(ids, int64_t, i));
        if (excerpt.file)
            g_array_append_val(all, excerpt);
    }
    g_array_sort(all, by_place);
    GArray *joined = g_array_new(FALSE, FALSE, sizeof(Excerpt));
    for (guint i = 0; i < all->len; i++) { /* the instances of a template have the same lines */
        const Excerpt *next = &g_array_index(all, Excerpt, i);
        Excerpt *last = joined->len ? &g_array_index(joined, Excerpt, joined->len - 1) : NULL;
        if (last && last->file == next->file && next->first <= last->last) {
            last->last = MAX(last->last, next->last);
            last->functions = sql_format("%s,%s", last->functions, next->functions);
        } else {
            g_array_append_vals(joined, next, 1);
        }
    }
    return joined;
}

/* The last lines of a function often have no figures, so it goes on to its closing brace: the first that is indented no
 * deeper than its name. Without one, as in Fortran, it ends with its figures. */
static int last_line(const Excerpt *excerpt, const Source *source) {
    int last = MIN(excerpt->last, source->count);
    size_t depth = excerpt->first <= last ? strspn(source->lines[excerpt->first - 1], " \t") : 0;
    for (int line = last; line >= excerpt->first && line <= MIN(last + MOST_CLOSING_LINES, source->count); line++) {
        const char *text = source->lines[line - 1];
        size_t indent = strspn(text, " \t");
        if (indent <= depth && (text[indent] == '}' || (line == excerpt->first && strchr(text, '}'))))
            return line;
    }
    return last;
}

static const char *rows_sql(const ChosenMetric *metric) {
    if (!metric->name)
        return sql_fill(sql_rows_of_time, "owners", sql_owners, "counts", sql_counts);
    return sql_fill(sql_rows_of_metric, "owners", sql_owners, "counts", sql_counts, "rows", lines_of(metric),
                    "functions", metric_rows(metric, METRIC_OF_FUNCTIONS), "adds_up", metric->adds_up ? "1" : "0");
}

sqlite3_stmt *excerpt_rows(Database *database, int64_t run, const ChosenMetric *metric, const Excerpt *excerpt,
                           const Source *source, bool marks_blocks) {
    SqlValue of_run = sql_named(":run", SQL_INT(run)), of_file = sql_named(":file", SQL_TEXT(excerpt->file));
    database_run_script(database, sql_prepare);
    if (!metric->name && !database_integer(database, sql_has_times, of_run))
        database_run(database, sql_keep_times, of_run);
    int last = last_line(excerpt, source);
    for (int line = excerpt->first; line <= last; line++)
        database_run(database, sql_add_line, sql_named(":line", SQL_INT(line)),
                     sql_named(":text", SQL_TEXT(source->lines[line - 1])));
    if (marks_blocks)
        database_run(database, sql_mark_blocks, of_run, of_file);
    return database_query(database, rows_sql(metric), of_run, of_file, sql_named(":first", SQL_INT(excerpt->first)),
                          sql_named(":last", SQL_INT(last)), sql_named(":functions", SQL_TEXT(excerpt->functions)));
}

bool excerpt_outruns(Database *database, int64_t run, const Excerpt *excerpt, const Source *source) {
    return database_integer(database, sql_fill(sql_last_measured_line, "measured", sql_measured_lines),
                            sql_named(":run", SQL_INT(run)),
                            sql_named(":file", SQL_TEXT(excerpt->file))) > source->count;
}
