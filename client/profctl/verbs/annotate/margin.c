#include "client/profctl/verbs/annotate/margin.h"

#include "client/profctl/output/render.h"
#include "schema/common/units.h"

#include <string.h>

enum { TAB_WIDTH = 8, MOST_BRANCHES = 4 };
enum { COUNT, TAKEN, SELF, MEASURED, ERROR, IN_CALLEES, CALLEE_ERROR, IN_OTHERS, LINE, TEXT, CELLS };

/* 0% and 100% are kept for a branch that went one way only. */
static char *format_shares(const char *branches) {
    g_auto(GStrv) each = g_strsplit(branches, " ", 0);
    GString *shares = g_string_new(NULL);
    for (int i = 0; each[i] && i < MOST_BRANCHES; i++) {
        char *slash;
        double taken = g_ascii_strtod(each[i], &slash), reached = g_ascii_strtod(slash + 1, NULL);
        g_string_append(shares, i ? " " : "");
        if (reached == 0)
            g_string_append_c(shares, '-');
        else
            g_string_append_printf(shares, "%.0f%%", CLAMP(100 * taken / reached, taken > 0, 100 - (taken < reached)));
    }
    g_string_append(shares, g_strv_length(each) > MOST_BRANCHES ? " ..." : "");
    return g_string_free(shares, FALSE);
}

static char *format_text(const char *text) {
    g_auto(GStrv) parts = g_strsplit(text, "\t", 0);
    GString *line = g_string_new(NULL);
    glong width = 0;
    for (char **part = parts; *part; part++) {
        g_autofree char *safe = text_for_terminal(*part);
        width += g_utf8_strlen(safe, -1);
        int padding = part[1] ? TAB_WIDTH - (int)(width % TAB_WIDTH) : 0;
        g_string_append_printf(line, "%s%*s", safe, padding, "");
        width += padding;
    }
    return g_string_free(line, FALSE);
}

static char *format_cpu(int64_t ns) {
    g_autofree char *text = format_duration(ns);
    return ns ? g_strconcat("~", text, NULL) : g_strdup("");
}

static char *format_amount(const ChosenMetric *metric, int64_t amount, bool is_estimated) {
    g_autofree char *text = metric_format(metric, amount);
    return amount ? g_strconcat(is_estimated ? "~" : "", text, NULL) : g_strdup("");
}

static char **format_row(sqlite3_stmt *row, const ChosenMetric *metric) {
    const char *count = (const char *)sqlite3_column_text(row, EXCERPT_COUNT);
    const char *branches = (const char *)sqlite3_column_text(row, EXCERPT_BRANCHES);
    int64_t error = metric->name ? sqlite3_column_int64(row, EXCERPT_ERROR) : 0;
    int64_t in_callees = metric->name ? sqlite3_column_int64(row, EXCERPT_CALLEE_AMOUNT) : 0;
    int64_t callee_error = metric->name ? sqlite3_column_int64(row, EXCERPT_CALLEE_ERROR) : 0;
    char *cells[] = {g_strdup(count ? count : ""),
                     format_shares(branches ? branches : ""),
                     format_cpu(metric->name ? 0 : sqlite3_column_int64(row, EXCERPT_SELF_NS)),
                     metric->name ? format_amount(metric, sqlite3_column_int64(row, EXCERPT_AMOUNT), error)
                                  : format_cpu(sqlite3_column_int64(row, EXCERPT_CPU_NS)),
                     format_amount(metric, error, false),
                     format_amount(metric, in_callees, callee_error),
                     format_amount(metric, callee_error, false),
                     metric->name
                         ? format_amount(metric, sqlite3_column_int64(row, EXCERPT_OTHERS_AMOUNT), metric->is_estimated)
                         : format_cpu(sqlite3_column_int64(row, EXCERPT_OTHERS_NS)),
                     g_strdup((const char *)sqlite3_column_text(row, EXCERPT_LINE) ?: ""),
                     format_text((const char *)sqlite3_column_text(row, EXCERPT_TEXT)),
                     NULL};
    return g_memdup2(cells, sizeof cells);
}

static void print_row(const char *const *cells, const int *widths) {
    for (int i = 0; i < TEXT; i++)
        if (widths[i])
            printf("%*s  ", widths[i], cells[i]);
    puts(cells[TEXT]);
}

bool margin_print(Database *database, sqlite3_stmt *rows, const ChosenMetric *metric, const char *title) {
    g_autofree char *measure = text_for_terminal(metric->name ? metric->name : "CPU");
    g_autofree char *safe_title = text_for_terminal(title);
    const char *headings[CELLS] = {"Count",      "Taken", "Self",      measure, "+/-",
                                   "In callees", "+/-",   "In others", "Line",  safe_title};
    int widths[TEXT] = {0};
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    while (database_next_row(database, rows)) {
        char **cells = format_row(rows, metric);
        g_ptr_array_add(lines, cells);
        for (int i = 0; i < TEXT; i++)
            if (*cells[i])
                widths[i] = MAX(widths[i], (int)MAX(strlen(cells[i]), strlen(headings[i])));
    }
    print_row(headings, widths);
    for (guint i = 0; i < lines->len; i++)
        print_row(lines->pdata[i], widths);
    return widths[IN_OTHERS];
}
