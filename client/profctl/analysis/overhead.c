#include "client/profctl/analysis/overhead.h"

#include "client/profctl/analysis/overhead.sql.h"

double overhead_share(Database *database, int64_t run) {
    double share = 0;
    sqlite3_stmt *row = database_query(database, sql_share, sql_named(":run", SQL_INT(run)));
    while (database_next_row(database, row))
        share = sqlite3_column_double(row, 0);
    return share;
}
