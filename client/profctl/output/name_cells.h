/* NameCells: a table's names, stacks and commands, which get their texts last, when it is known what room the rest
 * leaves. */
#pragma once

#include "client/profctl/output/render.h"

#include <glib.h>
#include <libsmartcols.h>
#include <stdbool.h>

typedef struct {
    struct libscols_line *line;
    size_t column;
    CellKind kind;                /* CELL_FUNCTION, CELL_STACK or CELL_COMMAND */
    char *prefix, *name, *suffix; /* fit for a terminal; only the name is shortened */
} NameCell;

GArray *name_cells_new(void); /* of NameCell, whose texts it owns */
/* Fills them in, so that the table is at most `width` wide if it can be. A width of 0 is no limit. */
void name_cells_fill(const GArray *cells, struct libscols_table *table, size_t width);

size_t name_cell_least_width(const NameCell *cell); /* in which it can still be read */
size_t table_column_width(struct libscols_table *table,
                          size_t column); /* with its heading, and without names to come */
