#include "client/profctl/analysis/live/function.h"

#include "client/profctl/analysis/live/function.sql.h"
#include "client/profctl/analysis/live/rows.h"

LiveFunction live_function_read(Database *database, int64_t id) {
    LiveFunction function = {.calls = NAN, .p50_ns = NAN, .p99_ns = NAN, .max_ns = NAN, .timed_share = NAN};
    sqlite3_stmt *row = database_query(database, sql_function, sql_named(":function", SQL_INT(id)));
    while (database_next_row(database, row))
        function = (LiveFunction){.id = id,
                                  .run_id = sqlite3_column_int64(row, 0),
                                  .name = sql_lasting_text(row, 1),
                                  .module = sql_lasting_text(row, 2),
                                  .file = sql_lasting_text(row, 3),
                                  .line = sqlite3_column_int(row, 4),
                                  .is_estimated = sqlite3_column_int(row, 5),
                                  .calls = live_number_at(row, 6),
                                  .p50_ns = live_number_at(row, 7),
                                  .p99_ns = live_number_at(row, 8),
                                  .max_ns = live_number_at(row, 9),
                                  .timed_share = live_number_at(row, 10)};
    return function;
}

int64_t live_function_in_run(Database *database, int64_t id, int64_t run) {
    return database_integer(database, sql_in_run, sql_named(":function", SQL_INT(id)), sql_named(":run", SQL_INT(run)));
}

int64_t live_function_called(Database *database, int64_t run, const char *module, const char *name) {
    return database_integer(database, sql_called, sql_named(":run", SQL_INT(run)),
                            sql_named(":module", SQL_TEXT(module)), sql_named(":name", SQL_TEXT(name)));
}

char *live_function_why_untimed(Database *database, int64_t run, const char *name) {
    char *reason = NULL;
    sqlite3_stmt *row =
        database_query(database, sql_why_untimed, sql_named(":run", SQL_INT(run)), sql_named(":name", SQL_TEXT(name)));
    while (database_next_row(database, row))
        reason = g_strdup((const char *)sqlite3_column_text(row, 0));
    return reason;
}
