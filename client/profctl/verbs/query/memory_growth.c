/* The subject that shows memory over time. */
#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/memory/series.h"
#include "client/profctl/analysis/memory/summary.h"
#include "client/profctl/analysis/timeline/clock.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/memory_growth.sql.h"

enum { BAR_WIDTH = 24 };

static SqlValue if_known(int64_t figure) { return figure == MEMORY_UNKNOWN ? SQL_NULL : SQL_INT(figure); }

static int64_t bar_bytes(const MemoryPoint *point, bool has_heap) {
    return has_heap ? point->live_bytes : point->rss_bytes;
}

static sqlite3_stmt *row_of(const Question *question, const MemoryPoint *point, const char *bar) {
    bool is_table = question->format == FORMAT_TABLE;
    return database_query(
        question->database, sql_fill(sql_row, "for_table", is_table ? sql_for_table : ""),
        sql_named(":start", SQL_TEXT(clock_text(point->time.since_ns, is_table ? "%F %T" : "%FT%T%:z"))),
        sql_named(":start_ns", SQL_INT(point->time.since_ns)), sql_named(":end_ns", SQL_INT(point->time.until_ns)),
        sql_named(":rss_bytes", if_known(point->rss_bytes)),
        sql_named(":most_rss_bytes", if_known(point->most_rss_bytes)),
        sql_named(":live_bytes", if_known(point->live_bytes)), sql_named(":allocations", if_known(point->allocations)),
        sql_named(":allocated_bytes", if_known(point->allocated_bytes)),
        sql_named(":estimated", SQL_INT(point->is_estimated)),
        sql_named(":length", SQL_TEXT(clock_length_text(point->time.until_ns - point->time.since_ns))),
        sql_named(":bar", SQL_TEXT(bar)));
}

static Rendered print_points(const Question *question, const GArray *points, bool has_heap) {
    const TableColumn all_columns[] = {
        {"From", "start", CELL_TEXT, NULL},
        {"For", "length", CELL_NUMBER, NULL},
        {"RSS", "rss_bytes", CELL_BYTES, NULL},
        {"Most RSS", "most_rss_bytes", CELL_BYTES, NULL},
        {"Allocations", has_heap ? "allocations" : NULL, CELL_NUMBER, "estimated"},
        {"Allocated", has_heap ? "allocated_bytes" : NULL, CELL_BYTES, "estimated"},
        {"Live", has_heap ? "live_bytes" : NULL, CELL_BYTES, "estimated"},
        {"", "bar", CELL_TEXT, NULL},
        {0},
    };
    g_autofree TableColumn *columns = question_columns(question, &(Listing){.columns = all_columns});
    const MemoryPoint *first = (const MemoryPoint *)points->data, *end = first + points->len;
    int64_t scale = 1;
    for (const MemoryPoint *point = first; point < end; point++)
        scale = MAX(scale, bar_bytes(point, has_heap));
    Renderer *renderer = NULL;
    for (const MemoryPoint *point = first; point < end; point++) {
        g_autofree char *bar =
            g_strnfill((gsize)(BAR_WIDTH * (double)MAX(bar_bytes(point, has_heap), 0) / (double)scale), '#');
        for (sqlite3_stmt *row = row_of(question, point, bar); database_next_row(question->database, row);)
            renderer_add(
                renderer ? renderer : (renderer = renderer_new(question->output, question->format, columns, row)), row);
    }
    return renderer ? renderer_finish(renderer) : (Rendered){0};
}

bool answer_memory_growth(Question *question, GError **error) {
    Database *database = question->database;
    Window window;
    g_autoptr(GArray) ids = question_runs_over_time(question, &window, error);
    if (!ids)
        return false;
    g_autoptr(GArray) points = series_read(database, ids, window);
    if (!database_check(database, error))
        return false;
    if (!points)
        return fail_usage(error, "those runs went on at the same time; name one run, or a watch");
    int64_t last = g_array_index(ids, int64_t, ids->len - 1);
    if (!points->len && !run_choice_has_window(question->choice))
        return fail(error, "%s has no memory over time; %s", run_name(database, last),
                    run_advice(database, last, MEMORY_WAS_NOT_READ));
    if (!points->len)
        return fail(error, "no memory is stored for that time; 'profctl query runs' shows when each run went on");
    if (question->limit > 0)
        series_thin(points, (guint)MIN(question->limit, G_MAXINT));
    bool has_heap = false;
    for (guint i = 0; i < points->len; i++)
        has_heap |= g_array_index(points, MemoryPoint, i).live_bytes != MEMORY_UNKNOWN;
    Rendered shown = print_points(question, points, has_heap);
    fflush(question->output);
    remark("%s of all processes together, as last read in each row's time%s",
           has_heap ? "RSS and live bytes are" : "RSS is", shown.has_estimates ? "; ~ is an estimate" : "");
    for (guint i = 0; i < ids->len; i++)
        caveats_tell_gaps(database, g_array_index(ids, int64_t, i));
    const char *on_ended = memory_remark_on_ended(database, ids);
    if (on_ended)
        remark("%s", on_ended);
    return database_check(database, error);
}
