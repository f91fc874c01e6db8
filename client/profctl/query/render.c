#include "client/profctl/query/render.h"

#include <jansson.h>
#include <libsmartcols.h>
#include <string.h>

char *format_duration(int64_t ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)ns;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return g_strdup_printf("%.*f %s", decimals, value, units[unit]);
}

static int column_named(sqlite3_stmt *query, const char *name) {
    int column = sqlite3_column_count(query) - 1;
    while (column > 0 && !g_str_equal(sqlite3_column_name(query, column), name))
        column--;
    return column;
}

static const char *text_of(sqlite3_stmt *query, int column) { return (const char *)sqlite3_column_text(query, column); }

static bool is_estimated(sqlite3_stmt *query, const TableColumn *column) {
    const char *name = column->estimated_column;
    if (name && !*name)
        return sqlite3_column_double(query, column_named(query, column->column)) != 0;
    return name && sqlite3_column_int(query, column_named(query, name));
}

static char *table_cell(sqlite3_stmt *query, const TableColumn *column) {
    int index = column_named(query, column->column);
    if (sqlite3_column_type(query, index) == SQLITE_NULL)
        return g_strdup("-");
    g_autofree char *text = column->kind == CELL_DURATION ? format_duration(sqlite3_column_int64(query, index))
                                                          : text_for_terminal(text_of(query, index));
    return g_strconcat(is_estimated(query, column) ? "~" : "", text, NULL);
}

static Rendered render_table(FILE *output, const TableColumn *columns, Database *database, sqlite3_stmt *query) {
    struct libscols_table *table = scols_new_table();
    scols_table_set_stream(table, output);
    scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER); /* a long name is never cut */
    scols_table_set_column_separator(table, "  ");
    scols_table_enable_noencoding(table, true);
    for (const TableColumn *column = columns; column->heading; column++)
        scols_table_new_column(table, column->heading, 0, column->kind == CELL_TEXT ? 0 : SCOLS_FL_RIGHT);
    Rendered rendered = {0};
    for (; database_next_row(database, query); rendered.rows++) {
        struct libscols_line *line = scols_table_new_line(table, NULL);
        for (size_t i = 0; columns[i].heading; i++) {
            g_autofree char *cell = table_cell(query, &columns[i]);
            scols_line_set_data(line, i, cell);
            rendered.has_estimates |= is_estimated(query, &columns[i]);
        }
    }
    if (rendered.rows)
        scols_print_table(table);
    scols_unref_table(table);
    return rendered;
}

static void put_csv_text(FILE *output, const char *raw) {
    g_autofree char *safe = text_for_terminal(raw);
    g_autoptr(GString) text = g_string_new(safe);
    if (*safe && strchr("=+-@", *safe)) /* a spreadsheet would run it as a formula */
        g_string_prepend_c(text, '\'');
    g_string_replace(text, "\"", "\"\"", 0);
    fprintf(output, strpbrk(safe, ",;\"") ? "\"%s\"" : "%s", text->str);
}

static Rendered render_csv(FILE *output, Database *database, sqlite3_stmt *query) {
    int count = sqlite3_column_count(query);
    for (int i = 0; i < count; i++)
        fprintf(output, "%s%c", sqlite3_column_name(query, i), i + 1 < count ? ',' : '\n');
    Rendered rendered = {0};
    for (; database_next_row(database, query); rendered.rows++)
        for (int i = 0; i < count; i++) {
            int type = sqlite3_column_type(query, i);
            if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
                fputs(text_of(query, i), output);
            else if (type != SQLITE_NULL)
                put_csv_text(output, text_of(query, i));
            fputc(i + 1 < count ? ',' : '\n', output);
        }
    return rendered;
}

static json_t *json_value(sqlite3_stmt *query, int column) {
    switch (sqlite3_column_type(query, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(query, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(query, column));
    default: {
        g_autofree char *text = g_utf8_make_valid(text_of(query, column), -1);
        return json_string(text);
    }
    }
}

static Rendered render_json(FILE *output, Database *database, sqlite3_stmt *query) {
    Rendered rendered = {0};
    fputc('[', output);
    for (; database_next_row(database, query); rendered.rows++) {
        json_auto_t *row = json_object();
        for (int i = 0; i < sqlite3_column_count(query); i++)
            json_object_set_new(row, sqlite3_column_name(query, i), json_value(query, i));
        fputs(rendered.rows ? ",\n  " : "\n  ", output);
        json_dumpf(row, output, JSON_ENSURE_ASCII);
    }
    fputs(rendered.rows ? "\n]\n" : "]\n", output);
    return rendered;
}

Rendered render(FILE *output, Format format, const TableColumn *columns, Database *database, sqlite3_stmt *query) {
    if (!query)
        return (Rendered){0};
    if (format == FORMAT_TABLE)
        return render_table(output, columns, database, query);
    return format == FORMAT_CSV ? render_csv(output, database, query) : render_json(output, database, query);
}
