#include "client/profctl/analysis/live/services.h"

#include "client/profctl/analysis/live/rows.h"
#include "client/profctl/analysis/live/services.sql.h"

void services_read(GArray *services, Database *database) {
    sqlite3_stmt *row = database_query(database, sql_services);
    g_autoptr(GArray) read = g_array_new(FALSE, FALSE, sizeof(Service));
    while (database_next_row(database, row)) {
        Service service = {sql_lasting_text(row, 0),
                           sql_lasting_text(row, 1),
                           sqlite3_column_int64(row, 2),
                           live_number_at(row, 3),
                           NAN,
                           live_number_at(row, 4)};
        sqlite3_stmt *latest = database_query(database, sql_latest_cpu, sql_named(":run", SQL_INT(service.run_id)),
                                              sql_named(":now", SQL_INT(sqlite3_column_int64(row, 5))));
        while (database_next_row(database, latest))
            service.cpu_cores = live_number_at(latest, 0);
        g_array_append_val(read, service);
    }
    if (!database_has_failed(database))
        g_array_append_vals(g_array_set_size(services, 0), read->data, read->len);
}
