#include "client/profctl/analysis/clickhouse/later_columns.h"

#include "client/profctl/analysis/clickhouse/rows.h"

enum { LATER_COLUMNS = 5 };

bool later_columns_look_for(Server *server, Database *database, GError **error) {
    return rows_fetch(
        server,
        "SELECT name FROM system.columns WHERE database = currentDatabase()"
        " AND table IN ('profd_function_totals', 'profd_stack_totals', 'profd_metric_totals', 'profd_snapshots')"
        " AND name IN ('preempted_total_ns', 'preempted_self_ns', 'gaps', 'metric')",
        NULL, database, "later_columns", "name", error);
}

bool later_columns_exist(Database *database) {
    return database_integer(database, "SELECT count(*) FROM later_columns WHERE name != 'metric'") == LATER_COLUMNS;
}

bool later_columns_have_metrics(Database *database) {
    return database_integer(database, "SELECT 1 FROM later_columns WHERE name = 'metric'");
}
