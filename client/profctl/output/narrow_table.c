#include "client/profctl/output/narrow_table.h"

#include <string.h>

/* A text is broken to the first width before any column is hidden, and to the second at most. */
enum { AMPLE_TEXT_WIDTH = 36, LEAST_TEXT_WIDTH = 20 };

/* Patterns of headings, in the order in which they go. A heading means the same in every table. */
static const char *const spare_headings[] = {"Kind", "Short-lived", "Start",    "Thread", "Calls ?",
                                             "Max",  "Waiter",      "Per call", "Noise",  NULL};

typedef struct {
    struct libscols_table *table;
    const TableColumn *columns;
    size_t count, *widths; /* 0 once hidden */
} Layout;

static size_t total_width(const Layout *layout, size_t widest_text) {
    size_t gap = strlen(scols_table_get_column_separator(layout->table)), total = 0;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->widths[i])
            total += (total ? gap : 0) +
                     (layout->columns[i].kind == CELL_TEXT ? MIN(layout->widths[i], widest_text) : layout->widths[i]);
    return total;
}

static void hide(const Layout *layout, const char *pattern) {
    for (size_t i = 0; i < layout->count; i++)
        if (g_pattern_match_simple(pattern, layout->columns[i].heading)) {
            scols_column_set_flags(scols_table_get_column(layout->table, i), SCOLS_FL_HIDDEN);
            layout->widths[i] = 0;
        }
}

static void break_texts(struct libscols_table *table, size_t index, size_t width) {
    struct libscols_column *column = scols_table_get_column(table, index);
    scols_column_set_flags(column, SCOLS_FL_WRAP);
    scols_column_set_wrapfunc(column, scols_wrapnl_chunksize, scols_wrapnl_nextchunk, NULL);
    scols_column_set_safechars(column, "\n");
    struct libscols_iter *lines = scols_new_iter(SCOLS_ITER_FORWARD);
    for (struct libscols_line *line; scols_table_next_line(table, lines, &line) == 0;) {
        g_autofree char *text = terminal_wrap(scols_cell_get_data(scols_line_get_cell(line, index)), width, 1);
        scols_line_set_data(line, index, text);
    }
    scols_free_iter(lines);
}

char *narrow_table(struct libscols_table *table, const TableColumn *columns, const GArray *names, size_t width) {
    size_t count = scols_table_get_ncols(table), widest_text = width;
    g_autofree size_t *widths = g_new(size_t, count);
    for (size_t i = 0; i < count; i++)
        widths[i] = table_column_width(table, i);
    for (guint i = 0; i < names->len; i++) {
        const NameCell *cell = &g_array_index(names, NameCell, i);
        widths[cell->column] = MAX(widths[cell->column], name_cell_least_width(cell));
    }
    Layout layout = {table, columns, count, widths};
    for (const char *const *spare = spare_headings; *spare && total_width(&layout, AMPLE_TEXT_WIDTH) > width; spare++)
        hide(&layout, *spare);
    while (widest_text > LEAST_TEXT_WIDTH && total_width(&layout, widest_text) > width)
        widest_text--;
    GString *hidden = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        if (!widths[i])
            g_string_append_printf(hidden, "%s%s", hidden->len ? ", " : "", columns[i].heading);
        else if (columns[i].kind == CELL_TEXT && widths[i] > widest_text && i + 1 < count)
            break_texts(table, i, widest_text);
    }
    return g_string_free(hidden, !hidden->len);
}
