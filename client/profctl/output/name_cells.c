#include "client/profctl/output/name_cells.h"

#include "client/profctl/output/command_text.h"
#include "schema/common/name_fit.h"

#include <string.h>

enum { READABLE_WIDTH = 20, PIPED_COMMAND_WIDTH = 64 };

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

/* Of its longest line. */
static size_t width_of(const char *text) {
    size_t width = 0;
    for (const char *end; text && *text; text = end + (*end == '\n')) {
        end = text + strcspn(text, "\n");
        width = MAX(width, (size_t)g_utf8_strlen(text, end - text));
    }
    return width;
}

size_t name_cell_least_width(const NameCell *cell) {
    return width_of(cell->prefix) + MIN(width_of(cell->name), READABLE_WIDTH) + width_of(cell->suffix);
}

size_t table_column_width(struct libscols_table *table, size_t column) {
    size_t width = width_of(scols_cell_get_data(scols_column_get_header(scols_table_get_column(table, column))));
    struct libscols_iter *lines = scols_new_iter(SCOLS_ITER_FORWARD);
    for (struct libscols_line *line; scols_table_next_line(table, lines, &line) == 0;)
        width = MAX(width, width_of(scols_cell_get_data(scols_line_get_cell(line, column))));
    scols_free_iter(lines);
    return width;
}

static size_t less(size_t width, size_t taken) { return width > taken ? width - taken : 1; }

/* Each column of names gets the least that it needs, and they share equally what the others leave. */
static size_t *room_for_names(const GArray *cells, struct libscols_table *table, size_t width) {
    size_t columns = scols_table_get_ncols(table), *rooms = g_new0(size_t, columns);
    for (guint i = 0; i < cells->len; i++) {
        const NameCell *cell = &g_array_index(cells, NameCell, i);
        rooms[cell->column] = MAX(rooms[cell->column], name_cell_least_width(cell));
    }
    ptrdiff_t gap = (ptrdiff_t)strlen(scols_table_get_column_separator(table)), left = (ptrdiff_t)width + gap,
              of_names = 0;
    for (size_t i = 0; i < columns; i++)
        if (!scols_column_is_hidden(scols_table_get_column(table, i))) {
            left -= gap + (ptrdiff_t)(rooms[i] ? rooms[i] : table_column_width(table, i));
            of_names += rooms[i] > 0;
        }
    for (size_t i = 0; i < columns; i++)
        rooms[i] = (size_t)MAX((ptrdiff_t)rooms[i] + left / MAX(of_names, 1), 1);
    return rooms;
}

static char *fit(const NameCell *cell, NameSet *names, size_t width) {
    if (cell->kind == CELL_COMMAND)
        return command_text_shorten(cell->name, width ? MAX(width, READABLE_WIDTH) : PIPED_COMMAND_WIDTH);
    return (cell->kind == CELL_STACK ? name_fit_stack : name_fit)(names, cell->name, width);
}

void name_cells_fill(const GArray *cells, struct libscols_table *table, size_t width) {
    const NameCell *first = (const NameCell *)cells->data;
    g_autoptr(NameSet) names = name_set_new();
    for (guint i = 0; width && i < cells->len; i++)
        if (first[i].kind != CELL_COMMAND)
            (first[i].kind == CELL_STACK ? name_set_add_stack : name_set_add)(names, first[i].name);
    g_autofree size_t *rooms = width && cells->len ? room_for_names(cells, table, width) : NULL;
    for (guint i = 0; i < cells->len; i++) {
        const NameCell *cell = &first[i];
        size_t own = rooms ? less(rooms[cell->column], width_of(cell->prefix) + width_of(cell->suffix)) : 0;
        g_autofree char *name = fit(cell, names, own);
        g_autofree char *text = g_strconcat(cell->prefix, name, cell->suffix, NULL);
        scols_line_set_data(cell->line, cell->column, text);
    }
}
