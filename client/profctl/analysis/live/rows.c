#include "client/profctl/analysis/live/rows.h"

static double figure_of(const LiveFigures *figures, Figure figure, LiveView view) {
    return (view.of_rates ? figures->rates : figures->totals)[figure];
}

bool live_leaves_out_idle(const LiveRow *row, Figure figure, LiveView view) {
    return !view.with_idle && figure_of(&row->idle, figure, view) > 0;
}

double live_figure(const LiveRow *row, Figure figure, LiveView view) {
    double whole = figure_of(&row->whole, figure, view);
    if (!live_leaves_out_idle(row, figure, view))
        return whole;
    double work = whole - figure_of(&row->idle, figure, view);
    return work < 1 ? 0 : work; /* samples may move time from one function to another */
}

LiveRows *live_rows_new(void) {
    LiveRows *rows = g_new(LiveRows, 1);
    *rows =
        (LiveRows){g_ptr_array_new_with_free_func(g_free), -1, g_hash_table_new(NULL, NULL), g_string_chunk_new(4096)};
    return rows;
}

void live_rows_free(LiveRows *rows) {
    if (!rows)
        return;
    g_ptr_array_unref(rows->all);
    g_hash_table_unref(rows->by_key);
    g_string_chunk_free(rows->names);
    g_free(rows);
}

static void *key_of(int64_t function_id, RowKind kind) { return GSIZE_TO_POINTER((gsize)function_id * 4 + kind); }

LiveRow *live_rows_find(const LiveRows *rows, int64_t function_id, RowKind kind) {
    return g_hash_table_lookup(rows->by_key, key_of(function_id, kind));
}

/* Adds the change to the rate, which a reading first sets to 0. */
static void set_figure(LiveFigures *figures, int figure, double total, double seconds) {
    bool was_known = !isnan(figures->totals[figure]);
    double added = seconds > 0 ? (total - (was_known ? figures->totals[figure] : 0)) / seconds : 0;
    figures->rates[figure] = isnan(total) ? NAN : (was_known ? figures->rates[figure] : 0) + added;
    figures->totals[figure] = total;
}

static void begin_reading(LiveRow *row, LiveReading reading, double seconds) {
    row->rates_are_estimated = false;
    row->idle = (LiveFigures){0};
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        row->whole.rates[figure] = isnan(row->whole.totals[figure]) ? NAN : 0;
    for (int figure = FIGURE_TOTAL; reading == READ_AMOUNTS && figure <= FIGURE_SELF; figure++)
        if (!isnan(row->whole.totals[figure]))
            set_figure(&row->whole, figure, 0, seconds);
}

static LiveRow *find_or_add(LiveRows *rows, sqlite3_stmt *query) {
    LiveRow blank = {.function_id = sqlite3_column_int64(query, 0), .kind = sqlite3_column_int(query, 1)};
    LiveRow *row = live_rows_find(rows, blank.function_id, blank.kind);
    if (row)
        return row;
    const char *name = (const char *)sqlite3_column_text(query, 2);
    row = g_memdup2(&blank, sizeof blank);
    row->name = g_string_chunk_insert(rows->names, name ? name : "");
    g_ptr_array_add(rows->all, row);
    g_hash_table_insert(rows->by_key, key_of(row->function_id, row->kind), row);
    return row;
}

void live_rows_read(LiveRows *rows, Database *database, sqlite3_stmt *query, LiveReading reading, int64_t now_ns) {
    double seconds = rows->read_at_ns < 0 ? 0 : (double)(now_ns - rows->read_at_ns) / 1e9;
    for (guint i = 0; i < rows->all->len; i++)
        begin_reading(rows->all->pdata[i], reading, seconds);
    while (database_next_row(database, query)) {
        LiveRow *row = find_or_add(rows, query);
        row->is_estimated = sqlite3_column_int(query, 3);
        row->self_is_estimated = sqlite3_column_int(query, 4);
        for (int figure = 0; figure < FIGURE_COUNT; figure++) {
            bool is_known = reading != READ_CALLS || figure == FIGURE_CALLS;
            set_figure(&row->whole, figure, is_known ? live_number_at(query, 5 + figure) : NAN, seconds);
            if (reading != READ_AMOUNTS && row->whole.rates[figure] < 0) /* samples have moved its time elsewhere */
                row->whole.rates[figure] = 0;
        }
    }
    rows->read_at_ns = now_ns;
}
