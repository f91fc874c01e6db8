#include "client/profctl/analysis/memory/series.h"

#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/memory/series.sql.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/run_window.h"

enum { HANDOVER_NS = 1000000000 }; /* by which one run of a watch may reach into the next */

static int64_t figure_at(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_NULL ? MEMORY_UNKNOWN : sqlite3_column_int64(row, column);
}

GArray *series_read(Database *database, const GArray *runs, Window window) {
    g_autofree char *ids = lookup_id_list(runs);
    sqlite3_stmt *row =
        database_query(database, sql_intervals, sql_named(":runs", SQL_TEXT(ids)),
                       sql_named(":since", SQL_INT(window.since_ns)), sql_named(":until", SQL_INT(window.until_ns)));
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(MemoryPoint));
    bool do_overlap = false;
    while (database_next_row(database, row)) {
        MemoryPoint point = {{sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)},
                             figure_at(row, 2),
                             figure_at(row, 3),
                             figure_at(row, 4),
                             figure_at(row, 5),
                             figure_at(row, 6),
                             sqlite3_column_int(row, 7)};
        int64_t middle_ns = point.time.since_ns + (point.time.until_ns - point.time.since_ns) / 2;
        if (middle_ns < window.since_ns || middle_ns >= window.until_ns ||
            (point.most_rss_bytes == MEMORY_UNKNOWN && point.live_bytes == MEMORY_UNKNOWN))
            continue;
        do_overlap |= points->len && g_array_index(points, MemoryPoint, points->len - 1).time.until_ns >
                                         MIN(middle_ns, point.time.since_ns + HANDOVER_NS);
        g_array_append_val(points, point);
    }
    return do_overlap ? NULL : g_steal_pointer(&points);
}

static int64_t add_known(int64_t sum, int64_t more) { return sum == MEMORY_UNKNOWN ? more : sum + MAX(more, 0); }

static void join(MemoryPoint *point, const MemoryPoint *next) {
    point->time.until_ns = next->time.until_ns;
    point->rss_bytes = next->rss_bytes == MEMORY_UNKNOWN ? point->rss_bytes : next->rss_bytes;
    point->live_bytes = next->live_bytes;
    point->most_rss_bytes = MAX(point->most_rss_bytes, next->most_rss_bytes);
    point->allocations = add_known(point->allocations, next->allocations);
    point->allocated_bytes = add_known(point->allocated_bytes, next->allocated_bytes);
    point->is_estimated |= next->is_estimated;
}

void series_thin(GArray *points, guint most) {
    if (points->len <= most)
        return;
    MemoryPoint *all = (MemoryPoint *)points->data;
    int64_t start_ns = all[0].time.since_ns, cell_ns = (all[points->len - 1].time.until_ns - start_ns) / most + 1;
    guint kept = 0;
    for (int64_t i = 0, last_cell = -1; i < points->len; i++) {
        int64_t cell = (all[i].time.since_ns - start_ns + (all[i].time.until_ns - all[i].time.since_ns) / 2) / cell_ns;
        if (cell == last_cell)
            join(&all[kept - 1], &all[i]);
        else
            all[kept++] = all[i];
        last_cell = cell;
    }
    g_array_set_size(points, kept);
}

GArray *series_runs_of(Database *database, int64_t run, Window *window) {
    RunWindow cut = run_window_of(database);
    *window = cut.is_open ? cut.covered : (Window){WINDOW_NO_START, WINDOW_NO_END};
    if (run == RUN_SUM)
        return cut.is_open ? run_window_runs(database) : NULL;
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(int64_t)), &run, 1);
}
