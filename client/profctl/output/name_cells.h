/* NameCells: a table's names and stacks, which get their texts last, when it is known what room the rest leaves. */
#pragma once

#include <glib.h>
#include <libsmartcols.h>
#include <stdbool.h>

typedef struct {
    struct libscols_line *line;
    size_t column;
    bool is_stack;
    char *prefix, *name, *suffix; /* fit for a terminal; only the name is shortened */
} NameCell;

GArray *name_cells_new(void); /* of NameCell, whose texts it owns */
/* Fills them in, so that the table is at most `width` wide if it can be. A width of 0 is no limit. */
void name_cells_fill(const GArray *cells, struct libscols_table *table, size_t width);
