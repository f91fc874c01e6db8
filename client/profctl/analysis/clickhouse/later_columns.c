#include "client/profctl/analysis/clickhouse/later_columns.h"

#include "client/profctl/analysis/clickhouse/later_columns.sql.h"
#include "client/profctl/analysis/clickhouse/rows.h"

bool later_columns_look_for(Server *server, Database *database, GError **error) {
    return rows_fetch(server, sql_server_later_columns, NULL, database, "later_columns", "name", error);
}

bool later_columns_exist(Database *database) { return database_integer(database, sql_has_later_columns); }

bool later_columns_have_metrics(Database *database) { return database_integer(database, sql_has_metrics); }
