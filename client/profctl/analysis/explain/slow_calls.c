#include "client/profctl/analysis/explain/slow_calls.h"

#include "client/profctl/analysis/explain/idle_waits.h"
#include "client/profctl/analysis/explain/slow_calls.sql.h"
#include "client/profctl/analysis/explain/thresholds.h"

bool function_is_unit_of_work(const TreeFunction *function) {
    return !function_is_unnamed(function) && !function_is_library(function) &&
           is_minor((double)function->total.idle, (double)function->total.wall);
}

static void add_wait(Database *database, int64_t call, bool is_idle, int64_t ns) {
    database_run(database, sql_add_wait, sql_named(":id", SQL_INT(call)),
                 sql_named(":idle_ns", SQL_INT(is_idle ? ns : 0)),
                 sql_named(":preempted_ns", SQL_INT(is_idle ? 0 : ns)));
}

static void fill_table(const Program *program, const char *ids) {
    Database *database = program->database;
    database_run_script(database, sql_drop_table);
    database_run(database, sql_fill(sql_make_table, "is_chosen", ids ? sql_fill(sql_is_chosen, "ids", ids) : "1"),
                 sql_named(":run", SQL_INT(program->run)));
    database_run_script(database, sql_index_table);
    for (sqlite3_stmt *row = database_query(database, sql_waits); database_next_row(database, row);) {
        const Wait *wait = program_wait(program, sqlite3_column_int64(row, 1));
        bool is_idle = wait && wait_is_idle_in(wait, stack_tree_find(program->tree, sqlite3_column_int64(row, 2)));
        if (is_idle || (wait && wait->state == STATE_PREEMPTED))
            add_wait(database, sqlite3_column_int64(row, 0), is_idle, sqlite3_column_int64(row, 3));
    }
    for (sqlite3_stmt *row = database_query(database, sql_calls_without_waits); database_next_row(database, row);) {
        const TreeStack *stack = stack_tree_find(program->tree, sqlite3_column_int64(row, 1));
        bool is_preempted = sqlite3_column_int(row, 2);
        if (is_preempted || (stack && stack_is_mostly_idle(stack)))
            add_wait(database, sqlite3_column_int64(row, 0), !is_preempted, sqlite3_column_int64(row, 3));
    }
}

void slow_calls_rank(Database *database, int64_t run, const char *ids) {
    g_autoptr(Program) program = program_read(database, run);
    fill_table(program, ids);
    sqlite3_stmt *row = database_query(database, sql_all_functions);
    while (database_next_row(database, row))
        if (function_is_unit_of_work(program_function(program, sqlite3_column_int64(row, 0))))
            database_run(database, sql_mark_unit, sql_named(":function", SQL_INT(sqlite3_column_int64(row, 0))));
    database_run(database, sql_rank, sql_named(":most", SQL_REAL(MOST_SHARE)),
                 sql_named(":interruption_ns", SQL_REAL(INTERRUPTION_NS)));
}

GPtrArray *slow_calls_costliest_functions(const Program *program, guint limit) {
    fill_table(program, NULL);
    GPtrArray *functions = g_ptr_array_new();
    sqlite3_stmt *row =
        database_query(program->database, sql_costliest_functions, sql_named(":least_ns", SQL_REAL(INTERRUPTION_NS)));
    while (database_next_row(program->database, row)) {
        const TreeFunction *function = program_function(program, sqlite3_column_int64(row, 0));
        if (functions->len < limit && !function_is_library(function))
            g_ptr_array_add(functions, (void *)function);
    }
    return functions;
}
