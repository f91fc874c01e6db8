#include "client/profctl/output/name_cells.h"

#include "schema/common/name_fit.h"

#include <string.h>

static void name_cell_clear(void *data) {
    NameCell *cell = data;
    g_free(cell->prefix);
    g_free(cell->name);
    g_free(cell->suffix);
}

GArray *name_cells_new(void) {
    GArray *cells = g_array_new(FALSE, FALSE, sizeof(NameCell));
    g_array_set_clear_func(cells, name_cell_clear);
    return cells;
}

static size_t width_of(const char *text) { return text ? (size_t)g_utf8_strlen(text, -1) : 0; }

static size_t column_width(struct libscols_table *table, size_t column) {
    size_t width = width_of(scols_cell_get_data(scols_column_get_header(scols_table_get_column(table, column))));
    struct libscols_iter *lines = scols_new_iter(SCOLS_ITER_FORWARD);
    for (struct libscols_line *line; scols_table_next_line(table, lines, &line) == 0;)
        width = MAX(width, width_of(scols_cell_get_data(scols_line_get_cell(line, column))));
    scols_free_iter(lines);
    return width;
}

static size_t less(size_t width, size_t taken) { return width > taken ? width - taken : 1; }

/* The columns of names share equally what the others leave. */
static size_t room_for_names(const GArray *cells, struct libscols_table *table, size_t width) {
    size_t columns = scols_table_get_ncols(table), of_names = cells->len / scols_table_get_nlines(table);
    g_autofree bool *has_names = g_new0(bool, columns);
    for (size_t i = 0; i < of_names; i++)
        has_names[g_array_index(cells, NameCell, i).column] = true;
    size_t taken = (columns - 1) * strlen(scols_table_get_column_separator(table));
    for (size_t i = 0; i < columns; i++)
        taken += has_names[i] ? 0 : column_width(table, i);
    return less(width, taken) / MAX(of_names, 1);
}

void name_cells_fill(const GArray *cells, struct libscols_table *table, size_t width) {
    const NameCell *first = (const NameCell *)cells->data;
    g_autoptr(NameSet) names = name_set_new();
    for (guint i = 0; width && i < cells->len; i++)
        (first[i].is_stack ? name_set_add_stack : name_set_add)(names, first[i].name);
    size_t room = width && cells->len ? room_for_names(cells, table, width) : 0;
    for (guint i = 0; i < cells->len; i++) {
        const NameCell *cell = &first[i];
        size_t own = width ? less(room, width_of(cell->prefix) + width_of(cell->suffix)) : 0;
        g_autofree char *name = (cell->is_stack ? name_fit_stack : name_fit)(names, cell->name, own);
        g_autofree char *text = g_strconcat(cell->prefix, name, cell->suffix, NULL);
        scols_line_set_data(cell->line, cell->column, text);
    }
}
