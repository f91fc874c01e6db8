/* Tables: the format's tables and columns as the migrations make them, for code that must treat all of them.
 * What a column refers to follows from its name. A user's own tables are not among them. */
#pragma once

#include "schema/store/database.h"

typedef struct {
    const char *name;
    const char *refers_to; /* the table whose ids it holds, or 0 for none; its own for `id`; else NULL */
    bool is_key;           /* with the other keys, it tells a row apart without its id */
} StoreColumn;

typedef struct {
    const char *name;
    const char *definition;     /* the statements that create it and its indexes */
    const StoreColumn *columns; /* a NULL name ends them */
} StoreTable;

/* In the order of their creation; a NULL name ends them. They last as long as the program. */
const StoreTable *tables_all(void);
const StoreTable *tables_find(const char *name);                             /* which must be one of them */
const char *tables_column_list(const char *name);                            /* with commas between */
const StoreColumn *tables_column(const StoreTable *table, const char *name); /* NULL if it has none */
bool tables_is_of_daemon(const StoreTable *table);       /* it describes one file's daemon, and is no part of a run */
const char *tables_rows_of_run(const StoreTable *table); /* SQL for the rows of the run ?1; NULL if nothing tells */
