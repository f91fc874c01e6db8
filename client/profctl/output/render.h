/* Renders the rows of a query. CSV and JSON get every column as it is; a table gets those that people want, scaled. */
#pragma once

#include "schema/common/error.h"
#include "schema/common/units.h"

#include <sqlite3.h>
#include <stdio.h>

#include <stdio.h>

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } Format;

typedef enum {
    CELL_TEXT,
    CELL_FUNCTION, /* a name */
    CELL_STACK,    /* names with semicolons between */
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
void renderer_add(Renderer *renderer, sqlite3_stmt *row);
Rendered renderer_finish(Renderer *renderer); /* and frees it */

bool format_parse(const char *text, Format *format, GError **error); /* NULL is a table */
