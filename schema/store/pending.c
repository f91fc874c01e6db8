#include "schema/store/pending.h"

#include <string.h>

enum { MOST_VALUES = 30, IDS = 2 };

/* Followed in `run->pending` by its values. */
typedef struct {
    const char *sql;
    const RunFunction *function;
    size_t count;
} Pending;

void pending_add_with(Run *run, const RunFunction *function, const char *sql, const SqlValue *values) {
    Pending pending = {.sql = sql, .function = function};
    while (values[pending.count].type)
        pending.count++;
    g_assert(pending.count <= MOST_VALUES);
    g_byte_array_append(run->pending, (const guint8 *)&pending, sizeof pending);
    for (size_t i = 0; i < pending.count; i++) {
        SqlValue value = values[i];
        if (value.type == SQLITE_TEXT)
            value.bytes = run_text(run, value.bytes);
        g_byte_array_append(run->pending, (const guint8 *)&value, sizeof value);
    }
}

void pending_write(Database *database, const Run *run) {
    SqlValue values[IDS + MOST_VALUES + 1];
    for (size_t at = 0; at < run->pending->len;) {
        const Pending *pending = (const Pending *)(run->pending->data + at);
        memcpy(values + IDS, pending + 1, pending->count * sizeof *values);
        values[IDS + pending->count] = (SqlValue){0};
        bool is_named = values[IDS].name;
        values[0] = sql_named(is_named ? ":run" : NULL, SQL_INT(run->id));
        values[1] =
            sql_named(is_named ? ":function" : NULL, pending->function ? SQL_INT(pending->function->row.id) : SQL_NULL);
        database_run_with(database, pending->sql, values);
        at += sizeof *pending + pending->count * sizeof *values;
    }
}
