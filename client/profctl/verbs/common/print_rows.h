/* Renders all the rows of a query, whose error stays with the database. */
#pragma once

#include "client/profctl/output/render.h"
#include "schema/store/database.h"

Rendered print_rows(FILE *output, Format format, const TableColumn *columns, Database *database, sqlite3_stmt *query);
