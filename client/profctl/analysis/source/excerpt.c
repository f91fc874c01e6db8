#include "client/profctl/analysis/source/excerpt.h"

#include "client/profctl/analysis/source/excerpt.sql.h"

#include <string.h>

enum { MOST_CLOSING_LINES = 2000 };

#define MEASURED_LINES                                                                      \
    "(SELECT function_id, file, line FROM function_line_counts WHERE run_id = ?1 UNION ALL" \
    " SELECT function_id, file, line FROM line_samples WHERE run_id = ?1 UNION ALL"         \
    " SELECT function_id, file, line FROM metric_lines WHERE run_id = ?1)"
#define IN_EXCERPT "run_id = ?1 AND file = ?2 AND line BETWEEN ?3 AND ?4"

static bool ends_in(const char *path, const char *tail) {
    size_t start = strlen(path) - strlen(tail);
    return g_str_has_suffix(path, tail) && (start == 0 || path[start - 1] == '/');
}

static const char *lines_of(const ChosenMetric *metric) {
    return sql_format("(%s)", sql_fill(sql_lines_and_calls, "lines", metric_rows(metric, METRIC_OF_LINES), "edges",
                                       metric_rows(metric, METRIC_OF_EDGES)));
}

GArray *excerpts_of_files(Database *database, int64_t run, const ChosenMetric *metric, const char *path) {
    GArray *excerpts = g_array_new(FALSE, FALSE, sizeof(Excerpt));
    g_autofree char *whole = path ? g_canonicalize_filename(path, NULL) : NULL;
    const char *lines = metric->name ? lines_of(metric)
                                     : "(SELECT file FROM function_line_counts WHERE run_id = ?1"
                                       " UNION ALL SELECT file FROM line_samples WHERE run_id = ?1)";
    sqlite3_stmt *row = database_query(
        database, sql_format("SELECT DISTINCT file FROM %s WHERE file != '' ORDER BY 1", lines), SQL_INT(run));
    while (database_next_row(database, row)) {
        Excerpt excerpt = {sql_lasting_text(row, 0), 1, G_MAXINT};
        g_autofree char *own = g_canonicalize_filename(excerpt.file, NULL);
        if (!path || ends_in(excerpt.file, path) || g_str_equal(own, whole))
            g_array_append_val(excerpts, excerpt);
    }
    return excerpts;
}

static int by_place(const void *left, const void *right) {
    const Excerpt *a = left, *b = right;
    return a->file != b->file ? strcmp(a->file, b->file) : a->first - b->first;
}

/* No run knows where a function ends. It goes on as far as its own lines do, without those that were inlined into it.
 */
Excerpt excerpt_of_function(Database *database, int64_t run, int64_t id) {
    sqlite3_stmt *row = database_query(
        database,
        "SELECT f.file, f.line, coalesce("
        " (SELECT max(line) FROM " MEASURED_LINES
        " AS own WHERE function_id = f.id AND file = f.file AND line >= f.line"
        "  AND line NOT IN (SELECT l.line FROM functions AS same CROSS JOIN functions AS later"
        "   CROSS JOIN counted_lines AS l ON l.run_id = ?1 AND l.function_id = later.id AND l.file = same.file"
        "   WHERE same.id = ?2 AND later.run_id = ?1 AND later.file = same.file AND later.line > same.line)),"
        " f.line)"
        " FROM functions AS f WHERE f.id = ?2 AND f.file IS NOT NULL AND f.line > 0",
        SQL_INT(run), SQL_INT(id));
    Excerpt excerpt = {0};
    while (database_next_row(database, row))
        excerpt = (Excerpt){sql_lasting_text(row, 0), sqlite3_column_int(row, 1), sqlite3_column_int(row, 2)};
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
        if (last && last->file == next->file && next->first <= last->last)
            last->last = MAX(last->last, next->last);
        else
            g_array_append_vals(joined, next, 1);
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

static void mark_blocks(Database *database, int64_t run, const char *file) {
    database_run(database,
                 "WITH RECURSIVE points AS MATERIALIZED ("
                 "  SELECT line, col, count, row_number() OVER (PARTITION BY line ORDER BY col DESC) AS turn FROM ("
                 "    SELECT line, col, sum(count) AS count FROM ("
                 "      SELECT line, col, max(count) AS count FROM block_counts"
                 "      WHERE run_id = ?1 AND file = ?2 AND col > 0 GROUP BY function_id, line, col) GROUP BY 1, 2)),"
                 " marked(line, turn, text) AS (SELECT line, 0, text FROM excerpt_lines UNION ALL"
                 "  SELECT p.line, p.turn, CAST(substr(CAST(text AS BLOB), 1, col - 1) || '<' || count || '>'"
                 "                              || substr(CAST(text AS BLOB), col) AS TEXT)"
                 "  FROM marked AS m JOIN points AS p ON p.line = m.line AND p.turn = m.turn + 1)"
                 " REPLACE INTO excerpt_lines (line, text)"
                 " SELECT line, text FROM (SELECT line, text, max(turn) FROM marked GROUP BY 1)",
                 SQL_INT(run), SQL_TEXT(file));
}

sqlite3_stmt *excerpt_rows(Database *database, int64_t run, const ChosenMetric *metric, const Excerpt *excerpt,
                           const Source *source, bool marks_blocks) {
    database_run_script(database, "CREATE TEMP TABLE IF NOT EXISTS excerpt_lines (line INTEGER PRIMARY KEY, text);"
                                  "DELETE FROM excerpt_lines");
    int last = last_line(excerpt, source);
    for (int line = excerpt->first; line <= last; line++)
        database_run(database, "INSERT INTO excerpt_lines (line, text) VALUES (?, ?)", SQL_INT(line),
                     SQL_TEXT(source->lines[line - 1]));
    if (marks_blocks)
        mark_blocks(database, run, excerpt->file);
    const char *measured = !metric->name ? "sum(samples) AS samples, sum(cpu_ns) AS cpu_ns FROM line_samples"
                                         : sql_format("self_amount, self_error, callee_amount, callee_error FROM (%s)",
                                                      sql_fill(sql_amounts_by_line, "rows", lines_of(metric), "adds_up",
                                                               metric->adds_up ? "1" : "0"));
    /* A line's branches are matched by their order in each copy of its code. */
    return database_query(
        database,
        sql_format("SELECT ?1 AS run_id, ?2 AS file, line, count, branches, %s, text%s FROM excerpt_lines"
                   " LEFT JOIN (SELECT line, count FROM line_counts WHERE " IN_EXCERPT ") USING (line)"
                   " LEFT JOIN (SELECT line, %s WHERE run_id = ?1 AND file = ?2 GROUP BY 1) USING (line)"
                   " LEFT JOIN (SELECT line, group_concat(taken || '/' || reached, ' ') AS branches FROM ("
                   "   SELECT line, sum(taken) AS taken, sum(taken + not_taken) AS reached FROM ("
                   "     SELECT *, row_number() OVER (PARTITION BY function_id, line ORDER BY address) AS place"
                   "     FROM branch_counts WHERE " IN_EXCERPT ")"
                   " GROUP BY line, place ORDER BY line, place)"
                   "   GROUP BY 1) USING (line) ORDER BY line",
                   metric->name ? "self_amount, self_error" : "samples, cpu_ns",
                   metric->name ? ", callee_amount, callee_error" : "", measured),
        SQL_INT(run), SQL_TEXT(excerpt->file), SQL_INT(excerpt->first), SQL_INT(last));
}

bool excerpt_outruns(Database *database, int64_t run, const Excerpt *excerpt, const Source *source) {
    return database_integer(database, "SELECT max(line) FROM " MEASURED_LINES " WHERE file = ?2", SQL_INT(run),
                            SQL_TEXT(excerpt->file)) > source->count;
}
