/* Puts the rows of a query into the report's data, as {"columns": [...], "rows": [[...], ...]}. */
#pragma once

#include "client/profctl/output/page.h"
#include "schema/store/database.h"

#include <jansson.h>

json_t *rows_of(Database *database, sqlite3_stmt *query);
#define rows_query(database, ...) rows_of(database, database_query(database, __VA_ARGS__))

json_t *rows_value(sqlite3_stmt *row, int column);
json_t *rows_caveats(Database *database, int64_t run); /* an array of texts */
