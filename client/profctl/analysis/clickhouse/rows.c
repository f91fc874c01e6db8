#include "client/profctl/analysis/clickhouse/rows.h"

#include "client/profctl/analysis/clickhouse/rows.sql.h"

void rows_append_escaped(GString *text, const char *value) {
    static const char special[] = "\\'\t\n\r", written[] = "\\'tnr";
    while (*value) {
        size_t plain = strcspn(value, special);
        g_string_append_len(text, value, (gssize)plain);
        value += plain;
        if (*value)
            g_string_append_len(text, (char[]){'\\', written[strchr(special, *value++) - special]}, 2);
    }
}

void rows_append(GString *text, sqlite3_stmt *row) {
    for (int i = 0, count = sqlite3_column_count(row); i < count; i++) {
        int type = sqlite3_column_type(row, i);
        const char *value = type == SQLITE_NULL ? "\\N" : (const char *)sqlite3_column_text(row, i);
        if (type == SQLITE_TEXT)
            rows_append_escaped(text, value);
        else
            g_string_append(text, value);
        g_string_append_c(text, i + 1 < count ? '\t' : '\n');
    }
}

GString *rows_as_text(Database *database, const char *sql) {
    GString *text = g_string_new(NULL);
    for (sqlite3_stmt *row = database_query(database, sql); database_next_row(database, row);)
        rows_append(text, row);
    return text;
}

/* In place. */
static SqlValue unescape(char *field) {
    if (g_str_equal(field, "\\N"))
        return SQL_NULL;
    if (strchr(field, '\\')) {
        g_autofree char *plain = g_strcompress(field);
        memcpy(field, plain, strlen(plain) + 1);
    }
    return SQL_TEXT(field);
}

static bool load(char *text, Database *database, const char *table) {
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) places = g_string_new(NULL);
    size_t count = 0;
    for (sqlite3_stmt *row = database_query(database, sql_column_names, sql_named(":table", SQL_TEXT(table)));
         database_next_row(database, row); count++) {
        g_string_append_printf(names, "%s[%s]", count ? ", " : "", sqlite3_column_text(row, 0));
        g_string_append(places, count ? ", ?" : "?");
    }
    const char *insert = sql_fill(sql_insert_row, "table", table, "columns", names->str, "values", places->str);
    g_autofree SqlValue *values = g_new0(SqlValue, count + 1);
    while (count && *text) {
        for (size_t i = 0; i < count; i++) {
            char *end = text + strcspn(text, "\t\n");
            if (*end != (i + 1 < count ? '\t' : '\n'))
                return false;
            *end = '\0';
            values[i] = unescape(text);
            text = end + 1;
        }
        database_run_with(database, insert, values);
    }
    return true;
}

bool rows_fetch(Server *server, const char *sql, const SentTable *tables, Database *database, const char *name,
                const char *columns, GError **error) {
    g_autofree char *query = g_strconcat(sql, " FORMAT TabSeparated", NULL);
    g_autoptr(GString) reply = database_check(database, error) ? server_ask(server, query, tables, error) : NULL;
    if (!reply)
        return false;
    database_run_script(database, "SAVEPOINT fetching");
    database_run_script(database, sql_fill(sql_create_table, "table", name, "columns", columns));
    bool is_rows = load(reply->str, database, name);
    database_run_script(database, "RELEASE fetching");
    return database_check(database, error) &&
           (is_rows || fail(error, "%s does not answer as ClickHouse does; check the URL", server_url(server)));
}
