#include "client/profctl/verbs/report/rows.h"

#include "client/profctl/analysis/caveats.h"

#include <math.h>

json_t *rows_value(sqlite3_stmt *row, int column) {
    if (sqlite3_column_type(row, column) == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(row, column));
    if (sqlite3_column_type(row, column) == SQLITE_FLOAT)
        return rows_number(sqlite3_column_double(row, column));
    return page_text((const char *)sqlite3_column_text(row, column));
}

json_t *rows_of(Database *database, sqlite3_stmt *query) {
    json_t *columns = json_array(), *rows = json_array();
    int count = sqlite3_column_count(query);
    for (int i = 0; i < count; i++)
        json_array_append_new(columns, json_string(sqlite3_column_name(query, i)));
    while (database_next_row(database, query)) {
        json_t *row = json_array();
        for (int i = 0; i < count; i++)
            json_array_append_new(row, rows_value(query, i));
        json_array_append_new(rows, row);
    }
    return json_pack("{so so}", "columns", columns, "rows", rows);
}

json_t *rows_new(const char *columns) {
    g_auto(GStrv) names = g_strsplit(columns, " ", 0);
    json_t *list = json_array();
    for (char **name = names; *name; name++)
        json_array_append_new(list, json_string(*name));
    return json_pack("{so s[]}", "columns", list, "rows");
}

void rows_add(json_t *table, json_t *row) { json_array_append_new(json_object_get(table, "rows"), row); }

void rows_extend(json_t *row, const int64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        json_array_append_new(row, json_integer(values[i]));
}

json_t *rows_id(int64_t id) { return id ? json_integer(id) : json_null(); }

/* A large number's fraction would only make the file longer. */
json_t *rows_number(double number) {
    if (!isfinite(number))
        return json_null();
    return fabs(number) >= 1e6 && fabs(number) < 9e18 ? json_integer(llround(number)) : json_real(number);
}

json_t *rows_name(const char *name) {
    enum { MOST_BYTES = 500 };
    g_autofree char *start = g_strndup(name, MOST_BYTES);
    return page_text(start);
}

json_t *rows_caveats(Database *database, int64_t run) {
    g_autoptr(GString) joined = g_string_new(NULL);
    caveats_add(database, run, true, joined);
    g_auto(GStrv) caveats = g_strsplit(joined->str, "; ", 0);
    json_t *texts = json_array();
    for (char **caveat = caveats; *caveat; caveat++)
        if (**caveat)
            json_array_append_new(texts, page_text(*caveat));
    for (sqlite3_stmt *warning = caveats_warnings(database, run); database_next_row(database, warning);)
        json_array_append_new(texts, rows_value(warning, 0));
    return texts;
}
