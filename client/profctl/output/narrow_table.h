/* Makes room for a table's names in a narrow terminal, where the table's lines would otherwise wrap. */
#pragma once

#include "client/profctl/output/name_cells.h"
#include "client/profctl/output/render.h"

/* Hides columns that a reader can spare, and breaks long texts into lines. `names` has the NameCells that are yet to be
 * filled in. Returns the hidden headings as a list for a sentence, or NULL. */
char *narrow_table(struct libscols_table *table, const TableColumn *columns, const GArray *names, size_t width);
