#include "client/profctl/analysis/memory/summary.h"

#include "client/profctl/analysis/memory/summary.sql.h"
#include "client/profctl/analysis/metric.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/run_window.h"
#include "schema/common/units.h"

const char *memory_bytes(int64_t bytes, bool is_estimated) {
    g_autofree char *text = format_bytes(bytes);
    return sql_format("%s%s", is_estimated && bytes ? "~" : "", text);
}

bool memory_has_heap(Database *database, int64_t run) {
    return database_integer(database, sql_has_heap, sql_named(":run", SQL_INT(run)));
}

const char *memory_remark_on_ended(Database *database, const GArray *runs) {
    for (guint i = 0; i < runs->len; i++)
        if (database_integer(database, sql_has_several_heaps,
                             sql_named(":run", SQL_INT(g_array_index(runs, int64_t, i)))))
            return "What a process had not freed when it ended stays in the live bytes.";
    return NULL;
}

static void add_line(GArray *lines, const char *label, const char *text) {
    g_array_append_vals(lines, &(MemoryLine){label, text}, 1);
}

static void add_exact_heap(Database *database, int64_t run, GArray *lines) {
    sqlite3_stmt *row = database_query(database, sql_exact_heap, sql_named(":run", SQL_INT(run)));
    while (database_next_row(database, row)) {
        int64_t allocations = sqlite3_column_int64(row, 1), blocks = sqlite3_column_int64(row, 5);
        bool has_several = sqlite3_column_int(row, 0) > 1, is_running = sqlite3_column_int(row, 8);
        const char *when = has_several  ? (is_running ? "now, or when the processes ended" : "when the processes ended")
                           : is_running ? "now"
                                        : "at the end";
        add_line(lines, "Heap",
                 sql_format("%s in %ld allocation%s; peak %s%s; %s in %ld block%s live %s",
                            memory_bytes(sqlite3_column_int64(row, 2), false), allocations, plural(allocations),
                            memory_bytes(sqlite3_column_int64(row, 3), sqlite3_column_int(row, 9)),
                            has_several ? " in the largest process" : "",
                            memory_bytes(sqlite3_column_int64(row, 4), false), blocks, plural(blocks), when));
        if (sqlite3_column_int64(row, 6))
            add_line(lines, "Mapped",
                     sql_format("%s of anonymous mmap, apart from the heap; %s still mapped %s",
                                memory_bytes(sqlite3_column_int64(row, 6), false),
                                memory_bytes(sqlite3_column_int64(row, 7), false), when));
    }
}

static const char *amount_text(const ChosenMetric *metric) {
    g_autofree char *amount = metric_format(metric, metric->amount), *error = metric_format(metric, metric->error);
    return metric->error ? sql_format("~%s (+/- %s)", amount, error) : sql_format("%s", amount);
}

/* A window and an import have only what their stacks add up to. */
static void add_metrics(Database *database, int64_t run, const char *label, const char *const (*parts)[2],
                        GArray *lines) {
    g_autoptr(GString) text = g_string_new(NULL);
    bool has_any = false;
    for (; (*parts)[0]; parts++) {
        ChosenMetric metric = metric_find(database, run, (*parts)[0]);
        if (metric.name)
            g_string_append_printf(text, "%s%s %s", text->len ? "; " : "", amount_text(&metric), (*parts)[1]);
        if (metric.growth_id)
            g_string_append_printf(text, ", after a growth of %s", memory_bytes(metric.growth, metric.is_estimated));
        has_any |= metric.amount || metric.growth;
    }
    if (has_any)
        add_line(lines, label, sql_format("%s", text->str));
}

static void add_rss(Database *database, int64_t run, GArray *lines) {
    sqlite3_stmt *row =
        database_query(database, sql_fill(sql_rss, "rss_peak", RSS_PEAK_COLUMNS), sql_named(":run", SQL_INT(run)));
    while (database_next_row(database, row)) {
        const char *peak = memory_bytes(sqlite3_column_int64(row, 0), false);
        const char *seen = memory_bytes(sqlite3_column_int64(row, 2), false);
        bool has_several = sqlite3_column_int(row, 3), is_window = run_window_of(database).is_open;
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "peak %s%s%s", sqlite3_column_int(row, 1) ? "at least " : "", peak,
                        has_several ? " in the largest process" : "");
        if (!g_str_equal(peak, seen))
            g_string_append_printf(text, " since it started, and %s seen in the run", seen);
        if (sqlite3_column_int64(row, 4) && (run != RUN_SUM || is_window))
            g_string_append_printf(text, "; %s %s%s", memory_bytes(sqlite3_column_int64(row, 4), false),
                                   sqlite3_column_int(row, 5) && !is_window ? "now" : "at the end",
                                   has_several ? " in all" : "");
        add_line(lines, "RSS", sql_format("%s", text->str));
    }
}

GArray *memory_summarize(Database *database, int64_t run) {
    static const char *const heap[][2] = {
        {"allocated_bytes", "allocated"}, {"allocations", "allocations"}, {"live_bytes", "live at the end"}, {0}};
    static const char *const mapped[][2] = {
        {"mapped_bytes", "of anonymous mmap"}, {"live_mapped_bytes", "still mapped at the end"}, {0}};
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(MemoryLine));
    add_exact_heap(database, run, lines);
    if (!lines->len) {
        add_metrics(database, run, "Heap", heap, lines);
        add_metrics(database, run, "Mapped", mapped, lines);
    }
    add_rss(database, run, lines);
    return lines;
}
