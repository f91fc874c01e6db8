/* All of a table's ids move by one amount, to just above those that the target has. That keeps their order. */
#include "schema/store/copy.h"

#include "schema/store/sharing.h"
#include "schema/store/tables.h"

/* Every statement that reads has the run as ?1, and then each table's amount. */
enum { FIRST_AMOUNT = 2 };

#define WITH_JSON_ROWS(changed) \
    "iif(@ IS NULL, NULL, (SELECT json_group_array(json_set(value, " changed ")) FROM json_each(@)))"
#define MOVED_FIELD(index, table) "'$[" index "]', json_extract(value, '$[" index "]') + <" table ">"

/* Columns that hold ids in ways of their own, or only seem to. @ is the column, and <TABLE> that table's amount. */
static const struct {
    const char *table, *column, *value;
} special_columns[] = {
    {"run_records", "incomplete", "@ OR EXISTS (SELECT 1 FROM processes WHERE state = 'lost' AND run_id = ?1)"},
    {"run_records", "command", SHARED_COMMAND},
    {"run_records", "was_merged", "1"},
    {"commands", "command", "shared_command(@)"},
    {"heap_totals", "command", "coalesce(shared_command(@), '')"},
    {"modules", "build_id", "@"},
    {"shares", "subject_id", "@ + CASE subject WHEN 0 THEN <functions> WHEN 1 THEN <stacks> WHEN 2 THEN <edges> END"},
    {"interval_figures", "packed", "moved(@, <functions>, <stacks>, <edges>, <threads>, <waits>, <commands>)"},
    {"interval_metrics", "packed", "moved(@, <functions>, <stacks>)"},
    {"kept_calls", "parts", WITH_JSON_ROWS(MOVED_FIELD("1", "stacks"))},
    {"kept_calls", "waits", WITH_JSON_ROWS(MOVED_FIELD("1", "waits") ", " MOVED_FIELD("5", "stacks"))},
};

/* The texts last as long as the program, since they key the databases' statements. */
typedef struct {
    const char *select, *insert, *delete;
    const char *lowest_id, *next_id; /* NULL for a table without ids */
} Plan;

static const char *value_in_target(const StoreTable *table, const StoreColumn *column) {
    for (size_t i = 0; i < G_N_ELEMENTS(special_columns); i++)
        if (g_str_equal(special_columns[i].table, table->name) && g_str_equal(special_columns[i].column, column->name))
            return special_columns[i].value;
    if (column->refers_to)
        return sql_format("iif(@ = 0, 0, @ + <%s>)", column->refers_to);
    return g_str_has_suffix(column->name, "_id") ? NULL : "@";
}

static bool plan_table(const StoreTable *table, Plan *plan, GError **error) {
    const char *rows = tables_rows_of_run(table), *name = table->name;
    if (!rows)
        return fail(error, "this build cannot tell whose rows the table %s holds; see schema/store/copy.c", name);
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) places = g_string_new(NULL);
    for (const StoreColumn *column = table->columns; column->name; column++) {
        const char *value = value_in_target(table, column);
        if (!value)
            return fail(error, "this build cannot tell what %s.%s refers to; see schema/store/tables.c", name,
                        column->name);
        g_string_append_printf(values, ", %s", value);
        g_string_replace(values, "@", sql_format("t.%s", column->name), 0);
        g_string_append_printf(names, ", %s", column->name);
        g_string_append(places, ", ?");
    }
    const StoreTable *all = tables_all();
    for (int i = 0; all[i].name; i++)
        g_string_replace(values, sql_format("<%s>", all[i].name), sql_format("?%d", FIRST_AMOUNT + i), 0);
    plan->select = sql_format("SELECT %s FROM %s AS t WHERE %s", values->str + 1, name, rows);
    plan->insert = sql_format("INSERT INTO %s (%s) VALUES (%s)", name, names->str + 1, places->str + 1);
    plan->delete = sql_format("DELETE FROM %s WHERE %s", name, rows);
    if (tables_column(table, "id")) {
        plan->lowest_id =
            sql_format("SELECT min(+id) FROM %s WHERE %s", name, rows); /* + keeps it to the run's index */
        plan->next_id = sql_format("SELECT 1 + max(coalesce((SELECT max(id) FROM %s), 0),"
                                   " coalesce((SELECT seq FROM sqlite_sequence WHERE name = '%s'), 0))",
                                   name, name);
    }
    return true;
}

/* A Plan for each table, in their order; an empty one for the daemon's own, which would mislead another. */
static const GArray *plan_all(GError **error) {
    static GArray *made;
    if (made)
        return made;
    g_autoptr(GArray) plans = g_array_new(FALSE, FALSE, sizeof(Plan));
    for (const StoreTable *table = tables_all(); table->name; table++) {
        Plan plan = {0};
        if (!tables_is_of_daemon(table) && !plan_table(table, &plan, error))
            return NULL;
        g_array_append_val(plans, plan);
    }
    return made = g_steal_pointer(&plans);
}

/* It borrows from the row. */
static SqlValue value_at(sqlite3_stmt *row, int column) {
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_INTEGER:
        return SQL_INT(sqlite3_column_int64(row, column));
    case SQLITE_FLOAT:
        return SQL_REAL(sqlite3_column_double(row, column));
    case SQLITE_TEXT:
        return SQL_TEXT(sqlite3_column_text(row, column));
    case SQLITE_BLOB:
        return SQL_BLOB(sqlite3_column_blob(row, column), sqlite3_column_bytes(row, column));
    default:
        return SQL_NULL;
    }
}

static void copy_rows(Database *source, const Plan *plan, const SqlValue *parameters, Database *target) {
    sqlite3_stmt *row = database_query_with(source, plan->select, parameters);
    int count = sqlite3_column_count(row);
    g_autofree SqlValue *values = g_new0(SqlValue, (size_t)count + 1);
    while (database_next_row(source, row)) {
        for (int i = 0; i < count; i++)
            values[i] = value_at(row, i);
        database_run_with(target, plan->insert, values);
    }
}

static void copy_tables(Database *source, int64_t run, const GArray *plans, Database *target, int64_t earlier_copy) {
    const Plan *all = (const Plan *)plans->data;
    for (guint i = plans->len; earlier_copy && i-- > 0;) /* backwards, since some rows are found through others */
        if (all[i].delete)
            database_run(target, all[i].delete, SQL_INT(earlier_copy));
    g_autofree SqlValue *parameters = g_new0(SqlValue, plans->len + FIRST_AMOUNT);
    SqlValue *amounts = parameters + FIRST_AMOUNT - 1;
    parameters[0] = SQL_INT(run);
    for (guint i = 0; i < plans->len; i++)
        amounts[i] = SQL_INT(all[i].next_id ? (uint64_t)database_integer(target, all[i].next_id) -
                                                  (uint64_t)database_integer(source, all[i].lowest_id, SQL_INT(run))
                                            : 0);
    if (earlier_copy)
        amounts[0] = SQL_INT(earlier_copy - run); /* run_records comes first */
    for (guint i = 0; i < plans->len; i++)
        if (all[i].select)
            copy_rows(source, &all[i], parameters, target);
}

/* What only rises while a run goes on. Pruning changes none of it. */
#define PROGRESS "duration_ns, has_ended, samples, (SELECT total(calls) FROM functions WHERE run_id = r.id)"

/* Returns the run's id in the target, or 0. */
static int64_t compare(Database *source, int64_t run, Database *target, CopyOutcome *outcome) {
    int64_t known = 0;
    *outcome = COPY_ADDED;
    sqlite3_stmt *row =
        database_query(source, "SELECT uuid, " PROGRESS " FROM run_records AS r WHERE id = ?", SQL_INT(run));
    while (database_next_row(source, row)) {
        sqlite3_stmt *found =
            database_query(target,
                           "SELECT id, (" PROGRESS ") < (?2, ?3, ?4, ?5) AND NOT EXISTS (SELECT 1 FROM processes"
                           " WHERE state = 'running' AND run_id = r.id) FROM run_records AS r WHERE uuid = ?1",
                           value_at(row, 0), value_at(row, 1), value_at(row, 2), value_at(row, 3), value_at(row, 4));
        while (database_next_row(target, found)) {
            known = sqlite3_column_int64(found, 0);
            *outcome = sqlite3_column_int(found, 1) ? COPY_UPDATED : COPY_NOT_NEEDED;
        }
    }
    return known;
}

bool copy_run(Database *source, int64_t run, Database *target, CopyOutcome *outcome, GError **error) {
    const GArray *plans = plan_all(error);
    if (!plans)
        return false;
    database_begin(target);
    int64_t earlier_copy = compare(source, run, target, outcome);
    if (*outcome != COPY_NOT_NEEDED)
        copy_tables(source, run, plans, target, earlier_copy);
    else
        database_run(target, "UPDATE run_records SET was_merged = 1 WHERE id = ? AND NOT was_merged",
                     SQL_INT(earlier_copy));
    if (database_check(source, error))
        return database_commit(target, error);
    database_roll_back(target);
    return false;
}
