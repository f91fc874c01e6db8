/* Puts the rows of a query into the report's data, as {"columns": [...], "rows": [[...], ...]}. */
#pragma once

#include "client/profctl/output/page.h"
#include "schema/store/database.h"

#include <jansson.h>

json_t *rows_of(Database *database, sqlite3_stmt *query);
#define rows_query(database, ...) rows_of(database, database_query(database, __VA_ARGS__))

/* For rows that come from no query. The columns' names have spaces between them. A table takes over its rows. */
json_t *rows_new(const char *columns);
void rows_add(json_t *table, json_t *row);
void rows_extend(json_t *row, const int64_t *values, size_t count);

static inline SqlValue rows_most(int64_t count) { return sql_named(":most", SQL_INT(count)); }

json_t *rows_value(sqlite3_stmt *row, int column);
json_t *rows_id(int64_t id);                           /* null for 0 */
json_t *rows_number(double number);                    /* null for NAN */
json_t *rows_name(const char *name);                   /* a function's, cut short if it is very long */
json_t *rows_caveats(Database *database, int64_t run); /* an array of texts */
