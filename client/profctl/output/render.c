#include "client/profctl/output/render.h"

#include "client/profctl/output/name_cells.h"
#include "client/profctl/output/narrow_table.h"
#include "schema/common/option.h"
#include "schema/common/units.h"

#include <jansson.h>
#include <libsmartcols.h>
#include <math.h>
#include <string.h>

struct Renderer {
    FILE *output;
    Format format;
    const TableColumn *columns;
    struct libscols_table *table;
    GArray *names; /* of NameCell */
    GHashTable *places;
    GPtrArray *keys; /* for JSON, quoted */
    Rendered rendered;
};

bool format_parse(const char *text, Format *format, GError **error) {
    static const char *const names[] = {[FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json", NULL};
    int choice;
    bool is_known = option_choice("--format", text, names, &choice, error);
    *format = choice;
    return is_known;
}

static int column_named(sqlite3_stmt *query, const char *name) {
    int column = sqlite3_column_count(query) - 1;
    while (column > 0 && !g_str_equal(sqlite3_column_name(query, column), name))
        column--;
    return column;
}

static const char *text_of(sqlite3_stmt *row, int column) { return (const char *)sqlite3_column_text(row, column); }

static bool is_number(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_INTEGER || sqlite3_column_type(row, column) == SQLITE_FLOAT;
}

/* A blob is written in hexadecimal. */
static char *copy_text(sqlite3_stmt *row, int column) {
    if (sqlite3_column_type(row, column) != SQLITE_BLOB)
        return g_strdup(text_of(row, column));
    const unsigned char *bytes = sqlite3_column_blob(row, column);
    GString *hex = g_string_new(NULL);
    for (int i = 0; i < sqlite3_column_bytes(row, column); i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, FALSE);
}

/* Nearly all text needs no escaping, and a million stacks are worth the short cut. */
static bool is_plain(const char *text) {
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
        text++;
    return !*text;
}

static bool is_estimated(sqlite3_stmt *row, const TableColumn *column) {
    const char *name = column->estimated_column;
    if (!name || sqlite3_column_type(row, column_named(row, column->column)) == SQLITE_NULL)
        return false;
    return sqlite3_column_double(row, column_named(row, *name ? name : column->column)) != 0;
}

static char *table_cell(sqlite3_stmt *row, int index, CellKind kind) {
    if (sqlite3_column_type(row, index) == SQLITE_NULL)
        return g_strdup("-");
    if (kind == CELL_DURATION)
        return format_duration(sqlite3_column_int64(row, index));
    if (kind == CELL_BYTES || kind == CELL_LEAST_BYTES)
        return format_bytes(sqlite3_column_int64(row, index));
    if (kind == CELL_SHARE)
        return format_fraction(sqlite3_column_double(row, index));
    if (kind == CELL_REAL) {
        double value = sqlite3_column_double(row, index);
        return g_strdup_printf(ABS(value) >= 1e5 && ABS(value) < 1e15 ? "%.0f" : "%.6g", value);
    }
    g_autofree char *text = copy_text(row, index);
    return text_for_terminal(kind == CELL_PATH && strchr(text, '/') ? strrchr(text, '/') + 1 : text);
}

static struct libscols_table *table_new(FILE *output, const TableColumn *columns, sqlite3_stmt *shape) {
    struct libscols_table *table = scols_new_table();
    scols_table_set_stream(table, output);
    scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER); /* names are fitted before it gets them */
    scols_table_set_column_separator(table, "  ");
    scols_table_enable_noencoding(table, true);
    for (const TableColumn *column = columns; column && column->heading; column++)
        scols_table_new_column(table, column->heading, 0,
                               column->kind <= CELL_STACK || column->kind == CELL_PATH ? 0 : SCOLS_FL_RIGHT);
    for (int i = 0; !columns && i < sqlite3_column_count(shape); i++) {
        g_autofree char *heading = text_for_terminal(sqlite3_column_name(shape, i));
        scols_table_new_column(table, heading, 0, 0);
    }
    return table;
}

/* The text in the column NAME_part, or "". */
static const char *part_of(sqlite3_stmt *row, const char *name, const char *part) {
    g_autofree char *wanted = g_strconcat(name, "_", part, NULL);
    int column = column_named(row, wanted);
    return g_str_equal(sqlite3_column_name(row, column), wanted) && text_of(row, column) ? text_of(row, column) : "";
}

static void add_name(Renderer *renderer, struct libscols_line *line, size_t index, sqlite3_stmt *row) {
    const TableColumn *column = &renderer->columns[index];
    int64_t id = column->kind != CELL_FUNCTION ? 0 : g_ascii_strtoll(part_of(row, column->column, "id"), NULL, 10);
    const char *place = renderer->places ? g_hash_table_lookup(renderer->places, GSIZE_TO_POINTER(id)) : NULL;
    g_autofree char *prefix = g_strconcat(part_of(row, column->column, "prefix"), place, ":", NULL);
    NameCell cell = {line,
                     index,
                     column->kind,
                     text_for_terminal(prefix),
                     table_cell(row, column_named(row, column->column), CELL_TEXT),
                     text_for_terminal(part_of(row, column->column, "suffix"))};
    g_array_append_val(renderer->names, cell);
}

static void add_table_row(Renderer *renderer, sqlite3_stmt *row) {
    struct libscols_line *line = scols_table_new_line(renderer->table, NULL);
    for (size_t i = 0; renderer->columns && renderer->columns[i].heading; i++) {
        const TableColumn *column = &renderer->columns[i];
        if (column->kind == CELL_FUNCTION || column->kind == CELL_STACK || column->kind == CELL_COMMAND) {
            add_name(renderer, line, i, row);
            continue;
        }
        g_autofree char *text = table_cell(row, column_named(row, column->column), column->kind);
        bool is_estimate = is_estimated(row, column);
        g_autofree char *cell = g_strconcat(!is_estimate                       ? ""
                                            : column->kind == CELL_LEAST_BYTES ? ">="
                                                                               : "~",
                                            text, NULL);
        scols_line_set_data(line, i, cell);
        renderer->rendered.has_estimates |= is_estimate && column->kind != CELL_LEAST_BYTES;
    }
    for (int i = 0; !renderer->columns && i < sqlite3_column_count(row); i++) {
        if (is_number(row, i))
            scols_column_set_flags(scols_table_get_column(renderer->table, (size_t)i), SCOLS_FL_RIGHT);
        g_autofree char *cell = table_cell(row, i, CELL_TEXT);
        scols_line_set_data(line, (size_t)i, cell);
    }
}

static void put_csv_text(FILE *output, const char *raw) {
    g_autofree char *safe = is_plain(raw) ? NULL : text_for_terminal(raw);
    const char *text = safe ? safe : raw;
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    fputs(quote, output);
    if (*text && strchr("=+-@", *text)) /* a spreadsheet would run it as a formula */
        fputc('\'', output);
    for (const char *mark; (mark = strchr(text, '"')); text = mark + 1)
        fprintf(output, "%.*s\"\"", (int)(mark - text), text);
    fputs(text, output);
    fputs(quote, output);
}

static void add_csv_row(FILE *output, sqlite3_stmt *row) {
    for (int i = 0, count = sqlite3_column_count(row); i < count; i++) {
        if (is_number(row, i)) {
            fputs(text_of(row, i), output);
        } else if (sqlite3_column_type(row, i) != SQLITE_NULL) {
            g_autofree char *text = copy_text(row, i);
            put_csv_text(output, text);
        }
        fputc(i + 1 < count ? ',' : '\n', output);
    }
}

static char *json_quote(const char *text) {
    if (is_plain(text))
        return g_strconcat("\"", text, "\"", NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_auto_t *string = json_string(valid);
    g_autofree char *dumped = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    GString *quoted = g_string_new(dumped);
    g_string_replace(quoted, "\x7f", "\\u007F", 0); /* the one control character that JSON allows */
    return g_string_free(quoted, FALSE);
}

static void add_json_row(Renderer *renderer, sqlite3_stmt *row) {
    FILE *output = renderer->output;
    fputs(renderer->rendered.rows ? ",\n  {" : "\n  {", output);
    for (int i = 0; i < (int)renderer->keys->len; i++) {
        fputs(i ? ", " : "", output);
        fputs(renderer->keys->pdata[i], output);
        fputs(": ", output);
        if (is_number(row, i)) {
            fputs(isfinite(sqlite3_column_double(row, i)) ? text_of(row, i) : "null", output);
        } else if (sqlite3_column_type(row, i) == SQLITE_NULL) {
            fputs("null", output);
        } else {
            g_autofree char *text = copy_text(row, i);
            g_autofree char *quoted = json_quote(text);
            fputs(quoted, output);
        }
    }
    fputc('}', output);
}

Renderer *renderer_new(FILE *output, Format format, const TableColumn *columns, sqlite3_stmt *shape) {
    Renderer *renderer = g_new(Renderer, 1);
    *renderer = (Renderer){.output = output, .format = format, .columns = columns};
    int count = sqlite3_column_count(shape);
    if (format == FORMAT_TABLE) {
        renderer->table = table_new(output, columns, shape);
        renderer->names = name_cells_new();
    } else if (format == FORMAT_CSV) {
        for (int i = 0; i < count; i++) {
            put_csv_text(output, sqlite3_column_name(shape, i));
            fputc(i + 1 < count ? ',' : '\n', output);
        }
    } else {
        renderer->keys = g_ptr_array_new_with_free_func(g_free);
        for (int i = 0; i < count; i++)
            g_ptr_array_add(renderer->keys, json_quote(sqlite3_column_name(shape, i)));
        fputc('[', output);
    }
    return renderer;
}

void renderer_set_places(Renderer *renderer, GHashTable *places) { renderer->places = places; }

void renderer_add(Renderer *renderer, sqlite3_stmt *row) {
    if (renderer->format == FORMAT_TABLE)
        add_table_row(renderer, row);
    else if (renderer->format == FORMAT_CSV)
        add_csv_row(renderer->output, row);
    else
        add_json_row(renderer, row);
    renderer->rendered.rows++;
}

Rendered renderer_finish(Renderer *renderer) {
    Rendered rendered = renderer->rendered;
    if (renderer->format == FORMAT_TABLE) {
        size_t width = terminal_width(renderer->output);
        g_autofree char *left_out = width && rendered.rows && renderer->columns
                                        ? narrow_table(renderer->table, renderer->columns, renderer->names, width)
                                        : NULL;
        name_cells_fill(renderer->names, renderer->table, width);
        g_array_unref(renderer->names);
        g_clear_pointer(&renderer->places, g_hash_table_unref);
        if (rendered.rows)
            scols_print_table(renderer->table);
        if (left_out)
            remark("a wider terminal, or a pipe, also shows %s", left_out);
        scols_unref_table(renderer->table);
    } else if (renderer->format == FORMAT_JSON) {
        fputs(rendered.rows ? "\n]\n" : "]\n", renderer->output);
        g_ptr_array_unref(renderer->keys);
    }
    g_free(renderer);
    return rendered;
}
