#include "client/profctl/verbs/top/services.h"

#include "client/profctl/verbs/top/data.h"

void services_read(GArray *services, Database *database) {
    sqlite3_stmt *row = database_query(
        database,
        "WITH running AS (SELECT label AS name, max(id) AS id, duration_ns FROM run_records"
        "  WHERE is_watched AND NOT has_ended AND label NOTNULL GROUP BY label),"
        " named AS (SELECT * FROM watches WHERE kind != 'all' GROUP BY name)"
        " SELECT name, coalesce(problem, kind || ' ' || target, 'part of all'),"
        " coalesce(r.id, (SELECT max(id) FROM run_records WHERE is_watched AND label = name AND samples)),"
        " processes, daemon_cpu_share, r.duration_ns FROM (SELECT name FROM named UNION SELECT name FROM running)"
        " LEFT JOIN named USING (name) LEFT JOIN running AS r USING (name) ORDER BY name");
    g_autoptr(GArray) read = g_array_new(FALSE, FALSE, sizeof(Service));
    while (database_next_row(database, row)) {
        Service service = {sql_lasting_text(row, 0),
                           sql_lasting_text(row, 1),
                           sqlite3_column_int64(row, 2),
                           data_number_at(row, 3),
                           NAN,
                           data_number_at(row, 4)};
        sqlite3_stmt *latest = database_query(
            database, "SELECT 1.0 * cpu_ns / (end_ns - start_ns) FROM activity WHERE run_id = ? AND end_ns = ?",
            SQL_INT(service.run_id), SQL_INT(sqlite3_column_int64(row, 5)));
        while (database_next_row(database, latest))
            service.cpu_cores = data_number_at(latest, 0);
        g_array_append_val(read, service);
    }
    if (!database_has_failed(database))
        g_array_append_vals(g_array_set_size(services, 0), read->data, read->len);
}
