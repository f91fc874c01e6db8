/* Rows: carries them between SQLite and ClickHouse's TabSeparated text. */
#pragma once

#include "client/profctl/analysis/clickhouse/server.h"
#include "schema/store/database.h"

/* The statement's current row. A blob goes as it is, which is how an array is written. */
void rows_append(GString *text, sqlite3_stmt *row);
void rows_append_escaped(GString *text, const char *value);
GString *rows_as_text(Database *database, const char *sql); /* the caller owns it */

/* Asks the server, and makes a temporary table of the answer, in place of any with that name. `columns` are as in
 * CREATE TABLE, where numbers need their type. */
bool rows_fetch(Server *server, const char *sql, const SentTable *tables, Database *database, const char *name,
                const char *columns, GError **error);
