/* Renders the rows of a query. CSV and JSON get every column as it is; a table gets those that people want, scaled. */
#pragma once

#include "schema/store/database.h"

#include <stdio.h>

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } Format;

typedef enum { CELL_TEXT, CELL_NUMBER, CELL_DURATION } CellKind;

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

Rendered render(FILE *output, Format format, const TableColumn *columns, Database *database, sqlite3_stmt *query);
char *format_duration(int64_t ns); /* 1.24 ms */
