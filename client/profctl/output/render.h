/* Renders the rows of a query. CSV and JSON get every column as it is; a table gets those that people want, scaled. */
#pragma once

#include "schema/common/error.h"
#include "schema/common/row_format.h"
#include "schema/common/terminal.h"
#include "schema/common/units.h"

#include <sqlite3.h>
#include <stdio.h>

typedef enum {
    CELL_TEXT,
    CELL_COMMAND, /* shortened to fit */
    /* A terminal gets these two shortened to fit. For a column NAME, the row may also have NAME_prefix and NAME_suffix,
     * which stand beside it, and the function's NAME_id. */
    CELL_FUNCTION,
    CELL_STACK,
    CELL_NUMBER,
    CELL_DURATION,
    CELL_BYTES,
    CELL_LEAST_BYTES, /* whose estimate is a lower bound, and has >= before it */
    CELL_REAL,
    CELL_SHARE, /* a fraction, shown in percent */
    CELL_PATH,  /* shown without its folders */
} CellKind;

#define ALWAYS_ESTIMATED ""

typedef struct {
    const char *heading, *column; /* a NULL heading ends the list */
    CellKind kind;
    const char *estimated_column; /* which says whether to put ~ before it; may be NULL or ALWAYS_ESTIMATED */
} TableColumn;

typedef struct {
    int64_t rows;
    bool has_estimates;
} Rendered;

/* All rows have the columns of `shape`. Without `columns`, a table has every column as it is. */
typedef struct Renderer Renderer;
Renderer *renderer_new(FILE *output, Format format, const TableColumn *columns, sqlite3_stmt *shape);
/* Maps a function's id to the file or module that tells it from another of its name. It takes the table over. */
void renderer_set_places(Renderer *renderer, GHashTable *places);
void renderer_add(Renderer *renderer, sqlite3_stmt *row);
Rendered renderer_finish(Renderer *renderer); /* and frees it */

bool format_parse(const char *text, Format *format, GError **error); /* NULL is a table */
