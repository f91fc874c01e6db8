#include "schema/model/commands.h"
#include "schema/store/parts.h"

void commands_recall(Database *database, Run *run, int64_t run_id) {
    sqlite3_stmt *row = database_query(
        database, "SELECT id, pid, program, command FROM commands WHERE run_id = ? ORDER BY id", SQL_INT(run_id));
    while (database_next_row(database, row))
        commands_keep(run, (RunCommand){.row.id = sqlite3_column_int64(row, 0),
                                        .pid = (uint32_t)sqlite3_column_int64(row, 1),
                                        .program = (const char *)sqlite3_column_text(row, 2),
                                        .line = (const char *)sqlite3_column_text(row, 3)});
}

void commands_write(Writer *writer, const Run *run) {
    for (guint i = 0; i < run->changed.commands->len; i++) {
        RunCommand *command = run->changed.commands->pdata[i];
        const Totals *added = &command->row.unstored;
        SqlValue cpu_ns = run->sampling.event ? SQL_INT(added->total_ns) : SQL_NULL;
        if (command->row.id)
            database_run(writer->database,
                         "UPDATE commands SET command = ?1, processes = processes + ?2,"
                         " cpu_ns = coalesce(cpu_ns + ?3, cpu_ns, ?3) WHERE id = ?4",
                         SQL_TEXT(command->line), SQL_INT(added->calls), cpu_ns, SQL_INT(command->row.id));
        else
            writer_set_id(writer, &command->row.id,
                          database_insert(writer->database,
                                          "INSERT INTO commands (run_id, pid, program, command, processes, cpu_ns)"
                                          " VALUES (?, ?, ?, ?, ?, ?)",
                                          SQL_INT(run->id), SQL_INT(command->pid), SQL_TEXT(command->program),
                                          SQL_TEXT(command->line), SQL_INT(added->calls), cpu_ns));
    }
}
