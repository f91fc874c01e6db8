#include "schema/store/imports.h"

void imports_write(Database *database, const Run *run) {
    database_run(database,
                 "UPDATE run_records SET host = NULL, imported_from = ?, import_note = ?, clock_rate = nullif(?, 0)"
                 " WHERE id = ?",
                 SQL_TEXT(run->import.format), SQL_TEXT(run->import.note), SQL_REAL(run->import.clock_rate),
                 SQL_INT(run->id));
}
