#include "client/profctl/export/walk.h"

#define NEXT_CHILD(weights, join)                                                                  \
    "SELECT s.id, s.function_id, coalesce((SELECT name FROM functions WHERE id = s.function_id), " \
    "'[truncated]'), " weights " FROM stacks AS s " join                                           \
    " WHERE s.run_id = ? AND s.parent_id = ? AND s.function_id > ?"                                \
    " ORDER BY s.function_id LIMIT 1"

static void sum_window(const Export *export) {
    database_run_script(
        export->database,
        "CREATE TEMP TABLE IF NOT EXISTS window_stacks (id INTEGER PRIMARY KEY, calls, self_ns, wait_self_ns,"
        " preempted_self_ns)");
    export_run(export, "INSERT OR REPLACE INTO window_stacks (id, calls, self_ns, wait_self_ns, preempted_self_ns)"
                       " SELECT stack_id, sum(calls), sum(self_ns), sum(wait_self_ns), sum(preempted_self_ns)"
                       " FROM stack_intervals WHERE " IN_WINDOW " GROUP BY 1");
}

/* Adds the child of the path's last stack that follows `after`, a function's id; false if there is none. */
static bool descend(const Export *export, GArray *path, int64_t after, WalkedStack *stack) {
    const char *sql = export->window.is_set
                          ? NEXT_CHILD("w.calls, w.self_ns, w.wait_self_ns, NULL, w.preempted_self_ns",
                                       "LEFT JOIN window_stacks AS w USING (id)")
                          : NEXT_CHILD("s.calls, s.self_ns, s.wait_self_ns, s.self_amount, s.preempted_self_ns", "");
    guint depth = path->len;
    sqlite3_stmt *row =
        database_query(export->database, sql, SQL_INT(export->run),
                       SQL_INT(depth ? g_array_index(path, Step, depth - 1).stack_id : 0), SQL_INT(after));
    while (database_next_row(export->database, row)) {
        Step step = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                     text_for_terminal((const char *)sqlite3_column_text(row, 2))};
        g_array_append_val(path, step);
        int64_t wall_ns = MAX(sqlite3_column_int64(row, 4), 0),
                wait_ns = CLAMP(sqlite3_column_int64(row, 5), 0, wall_ns), preempted_ns = sqlite3_column_int64(row, 7);
        *stack = (WalkedStack){(const Step *)path->data,
                               path->len,
                               sqlite3_column_int64(row, 3),
                               sqlite3_column_int64(row, 6),
                               {[TIME_WALL] = wall_ns,
                                [TIME_CPU] = wall_ns - wait_ns,
                                [TIME_WAIT] = wait_ns,
                                [TIME_BLOCKED] = wait_ns - preempted_ns,
                                [TIME_PREEMPTED] = preempted_ns}};
    }
    return path->len > depth;
}

void walk_stacks(const Export *export, StackVisitor *visit, void *data) {
    if (export->window.is_set)
        sum_window(export);
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(Step));
    for (int64_t after = -1;;) {
        WalkedStack stack;
        if (descend(export, path, after, &stack)) {
            visit(export, &stack, data);
            after = -1;
        } else if (path->len) {
            Step done = g_array_index(path, Step, path->len - 1);
            after = done.function_id;
            g_free(done.name);
            g_array_set_size(path, path->len - 1);
        } else {
            return;
        }
    }
}
