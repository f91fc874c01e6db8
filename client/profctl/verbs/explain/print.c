#include "client/profctl/verbs/explain/print.h"

static void print_line(const char *indent, const char *line) {
    g_autofree char *safe = text_for_terminal(line);
    printf("%s%s\n", indent, safe);
}

static void print_paragraphs(const GArray *findings) {
    int number = 0;
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        bool is_summary = finding->kind == FINDING_SUMMARY;
        number = is_summary ? 0 : number;
        if (i)
            putchar('\n');
        if (finding->kind == FINDING_CAUSE || finding->kind == FINDING_NOISE || finding->kind == FINDING_CONTENTION ||
            finding->kind == FINDING_RISE || finding->kind == FINDING_LEAK || finding->kind == FINDING_RSS)
            printf("%d. ", ++number);
        print_line("", finding->headline);
        g_auto(GStrv) lines = g_strsplit(finding->details ? finding->details : "", "\n", -1);
        for (char **line = lines; *line; line++)
            print_line(is_summary ? "" : "   ", *line);
    }
}

static SqlValue name_of(const Function *function) { return SQL_TEXT(function ? function->name : NULL); }
static SqlValue if_known(int64_t number) { return number ? SQL_INT(number) : SQL_NULL; }

static sqlite3_stmt *row_of(const Program *program, const Finding *finding) {
    g_autoptr(GString) details = g_string_new(finding->details);
    g_string_replace(details, ".\n", ". ", 0);
    g_string_replace(details, "\n", ". ", 0);
    return database_query(
        program->database,
        "SELECT ? AS run_id, ? AS kind, ? AS function, ? AS state, ? AS manner, ? AS place, ? AS lock,"
        " ? AS holder_function, ? AS holder_state, ? AS typical_ns, ? AS slow_calls, ? AS kept_calls, ? AS waits,"
        " ? AS wait_ns, ? AS call_id, ? AS extra_ns, ? AS path, ? AS headline, nullif(?, '') AS details,"
        " ? AS before_ns_per_s, ? AS ns_per_s, ? AS live_bytes, ? AS bytes_per_s",
        SQL_INT(program->run), SQL_TEXT(finding_kind_name(finding->kind)), name_of(finding->function),
        SQL_TEXT(finding->state), SQL_TEXT(finding->manner), name_of(finding->place), SQL_TEXT(finding->lock),
        name_of(finding->holder), SQL_TEXT(finding->holder_state), if_known(finding->typical_ns),
        finding->typical_ns ? SQL_INT(finding->slow_calls) : SQL_NULL, if_known(finding->kept_calls),
        if_known(finding->waits), if_known(finding->wait_ns), if_known(finding->example_id),
        if_known(finding->extra_ns), SQL_TEXT(finding->path), SQL_TEXT(finding->headline), SQL_TEXT(details->str),
        finding->ns_per_s ? SQL_INT(finding->before_ns_per_s) : SQL_NULL, if_known(finding->ns_per_s),
        if_known(finding->live_bytes), if_known(finding->bytes_per_s));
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
