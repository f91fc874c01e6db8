#include "client/profctl/verbs/explain/print.h"

#include "client/profctl/verbs/explain/print.sql.h"

#include <string.h>

static void print_line(const char *start, const char *text) {
    g_autofree char *safe = text_for_terminal(text), *line = g_strconcat(start, safe, NULL);
    terminal_print(stdout, line, *start == ' ' ? strlen(start) + 2 : strlen(start));
}

static void print_paragraphs(const GArray *findings) {
    int number = 0;
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        bool is_summary = finding->kind == FINDING_SUMMARY;
        number = is_summary ? 0 : number;
        if (i)
            putchar('\n');
        bool has_number = !is_summary && finding->kind != FINDING_TIME && finding->details; /* notes have none */
        g_autofree char *start = has_number ? g_strdup_printf("%d. ", ++number) : g_strdup("");
        g_autofree char *headline =
            g_strconcat(finding->headline, finding->is_about_limit ? " To see more, raise --limit." : "", NULL);
        print_line(start, headline);
        g_auto(GStrv) lines = g_strsplit(finding->details ? finding->details : "", "\n", -1);
        for (char **line = lines; *line; line++)
            print_line(is_summary ? "" : "   ", *line);
    }
}

static SqlValue name_of(const TreeFunction *function) { return SQL_TEXT(function ? function->name : NULL); }
static SqlValue if_known(int64_t number) { return number ? SQL_INT(number) : SQL_NULL; }

static sqlite3_stmt *row_of(const Program *program, const Finding *finding) {
    g_autoptr(GString) details = g_string_new(finding->details);
    g_string_replace(details, ".\n", ". ", 0);
    g_string_replace(details, "\n", ". ", 0);
    return database_query(
        program->database, sql_finding, sql_named(":run_id", SQL_INT(program->run)),
        sql_named(":kind", SQL_TEXT(finding_kind_name(finding->kind))),
        sql_named(":function", name_of(finding->function)), sql_named(":state", SQL_TEXT(finding->state)),
        sql_named(":manner", SQL_TEXT(finding->manner)), sql_named(":place", name_of(finding->place)),
        sql_named(":lock", SQL_TEXT(finding->lock)), sql_named(":holder_function", name_of(finding->holder)),
        sql_named(":holder_state", SQL_TEXT(finding->holder_state)),
        sql_named(":typical_ns", if_known(finding->typical_ns)),
        sql_named(":slow_calls", finding->typical_ns ? SQL_INT(finding->slow_calls) : SQL_NULL),
        sql_named(":kept_calls", if_known(finding->kept_calls)), sql_named(":waits", if_known(finding->waits)),
        sql_named(":wait_ns", if_known(finding->wait_ns)), sql_named(":call_id", if_known(finding->example_id)),
        sql_named(":extra_ns", if_known(finding->extra_ns)), sql_named(":path", SQL_TEXT(finding->path)),
        sql_named(":headline", SQL_TEXT(finding->headline)), sql_named(":details", SQL_TEXT(details->str)),
        sql_named(":before_ns_per_s", finding->ns_per_s ? SQL_INT(finding->before_ns_per_s) : SQL_NULL),
        sql_named(":ns_per_s", if_known(finding->ns_per_s)), sql_named(":live_bytes", if_known(finding->live_bytes)),
        sql_named(":bytes_per_s", if_known(finding->bytes_per_s)),
        sql_named(":excess_ns", if_known(finding->excess_ns)));
}

void findings_print(const Program *program, const GArray *findings, Format format) {
    if (format == FORMAT_TABLE) {
        print_paragraphs(findings);
        return;
    }
    sqlite3_stmt *shape = row_of(program, &(Finding){0});
    if (!shape)
        return;
    Renderer *renderer = renderer_new(stdout, format, NULL, shape);
    for (guint i = 0; i < findings->len; i++)
        for (sqlite3_stmt *row = row_of(program, &g_array_index(findings, Finding, i));
             database_next_row(program->database, row);)
            renderer_add(renderer, row);
    renderer_finish(renderer);
}
