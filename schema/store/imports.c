#include "schema/store/imports.h"

static void write_amounts(Database *database, const char *sql, const GPtrArray *rows) {
    for (guint i = 0; i < rows->len; i++) {
        const RunRow *row = rows->pdata[i];
        database_run(database, sql, SQL_INT(row->id), SQL_INT(row->unstored.total_ns), SQL_INT(row->unstored.self_ns));
    }
}

void imports_write(Database *database, const Run *run) {
    database_run(database,
                 "UPDATE run_records SET host = NULL, imported_from = ?, import_note = ?, amount_unit = ?,"
                 " clock_rate = nullif(?, 0) WHERE id = ?",
                 SQL_TEXT(run->import.format), SQL_TEXT(run->import.note), SQL_TEXT(run->import.amount_unit),
                 SQL_REAL(run->import.clock_rate), SQL_INT(run->id));
    if (!run->import.amount_unit)
        return;
    write_amounts(database, "UPDATE functions SET total_amount = ?2, self_amount = ?3 WHERE id = ?1",
                  run->changed.functions);
    write_amounts(database, "UPDATE stacks SET total_amount = ?2, self_amount = ?3 WHERE id = ?1", run->changed.stacks);
    write_amounts(database, "UPDATE edges SET total_amount = ?2 WHERE id = ?1", run->changed.edges);
}
