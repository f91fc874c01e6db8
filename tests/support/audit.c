#include "tests/support/audit.h"

#include "schema/store/format.h"

#include <unistd.h>

int64_t audit_stolen_ns(void) {
    enum { STEAL_COLUMN = 8 };
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents("/proc/stat", &text, NULL, NULL));
    g_auto(GStrv) words = g_regex_split_simple("\\s+", text, 0, 0);
    return g_ascii_strtoll(words[STEAL_COLUMN], NULL, 10) * (1000000000 / sysconf(_SC_CLK_TCK));
}

char *audit_database(const char *path, int64_t stolen_ns) {
    g_autoptr(Database) database = database_open_for_reading(path, NULL);
    g_autofree char *query = NULL;
    g_assert_true(g_file_get_contents(TEST_SOURCE "/tests/support/audit.sql", &query, NULL, NULL));
    if (!database)
        return NULL;
    GString *breaches = g_string_new(NULL);
    for (sqlite3_stmt *row = database_query(database, query, SQL_INT(stolen_ns)); database_next_row(database, row);)
        g_string_append_printf(breaches, "rule %d, run %d: %s\n", sqlite3_column_int(row, 0),
                               sqlite3_column_int(row, 1), (const char *)sqlite3_column_text(row, 2));
    g_autoptr(GError) error = NULL;
    if (!database_check(database, &error))
        g_string_append(breaches, error->message);
    return g_string_free(breaches, FALSE);
}
