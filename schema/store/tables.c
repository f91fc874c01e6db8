#include "schema/store/tables.h"

#include "schema/store/format.h"

static const struct {
    const char *column, *table;
} references[] = {
    {"run_id", "run_records"},     {"process_id", "processes"}, {"module_id", "modules"}, {"function_id", "functions"},
    {"caller_id", "functions"},    {"callee_id", "functions"},  {"stack_id", "stacks"},   {"parent_id", "stacks"},
    {"holder_stack_id", "stacks"}, {"thread_id", "threads"},    {"lock_id", "locks"},     {"wait_id", "waits"},
    {"interval_id", "intervals"},  {"site_id", "value_sites"},  {"edge_id", "edges"},     {"host_id", "functions"},
    {"metric_id", "run_metrics"},  {"command_id", "commands"},
};

static const StoreColumn *read_columns(Database *model, const char *table) {
    GArray *columns = g_array_new(TRUE, FALSE, sizeof(StoreColumn));
    sqlite3_stmt *row = database_query(model,
                                       "SELECT name, name IN (SELECT c.name FROM pragma_index_list(?1) AS i,"
                                       " pragma_index_info(i.name) AS c WHERE i.\"unique\") FROM pragma_table_info(?1)",
                                       SQL_TEXT(table));
    while (database_next_row(model, row)) {
        StoreColumn column = {.name = sql_lasting_text(row, 0), .is_key = sqlite3_column_int(row, 1)};
        if (g_str_equal(column.name, "id"))
            column.refers_to = table;
        for (size_t i = 0; i < G_N_ELEMENTS(references); i++)
            if (g_str_equal(column.name, references[i].column))
                column.refers_to = references[i].table;
        g_array_append_val(columns, column);
    }
    return (StoreColumn *)g_array_free(columns, FALSE);
}

const StoreTable *tables_all(void) {
    static GArray *tables;
    if (tables)
        return (StoreTable *)tables->data;
    tables = g_array_new(TRUE, FALSE, sizeof(StoreTable));
    g_autoptr(Database) model = database_open_scratch("a temporary database");
    for (int version = 0; version < format_version; version++)
        database_run_script(model, format_migrations[version]);
    sqlite3_stmt *row =
        database_query(model, "SELECT name, sql || coalesce((SELECT ';' || group_concat(sql, ';') FROM"
                              " sqlite_master WHERE type = 'index' AND tbl_name = t.name), '')"
                              " FROM sqlite_master AS t WHERE type = 'table' AND name NOT GLOB 'sqlite_*'");
    while (database_next_row(model, row)) {
        StoreTable table = {sql_lasting_text(row, 0), sql_lasting_text(row, 1),
                            read_columns(model, sql_lasting_text(row, 0))};
        g_array_append_val(tables, table);
    }
    return (StoreTable *)tables->data;
}

const StoreTable *tables_find(const char *name) {
    const StoreTable *table = tables_all();
    while (!g_str_equal(table->name, name))
        table++;
    return table;
}

const char *tables_column_list(const char *name) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (const StoreColumn *column = tables_find(name)->columns; column->name; column++)
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", column->name);
    return g_intern_string(list->str);
}

const StoreColumn *tables_column(const StoreTable *table, const char *name) {
    for (const StoreColumn *column = table->columns; column->name; column++)
        if (g_str_equal(column->name, name))
            return column;
    return NULL;
}

bool tables_is_of_daemon(const StoreTable *table) {
    static const char *const names[] = {"processes", "checkpoints",   "calibration_records",
                                        "removals",  "watch_records", NULL};
    return g_strv_contains(names, table->name);
}

const char *tables_rows_of_run(const StoreTable *table) {
    if (g_str_equal(table->name, "run_records"))
        return "id = ?1";
    if (tables_column(table, "run_id"))
        return "run_id = ?1";
    for (const StoreColumn *column = table->columns; column->name; column++)
        if (column->refers_to && !g_str_equal(column->refers_to, table->name))
            return sql_format("%s IN (SELECT id FROM %s WHERE run_id = ?1)", column->name, column->refers_to);
    return NULL;
}
