#include "client/profctl/verbs/export/walk.h"

#define NEXT_CHILD                                                                                                \
    "SELECT s.id, s.function_id, coalesce((SELECT name FROM functions WHERE id = s.function_id), '[truncated]')," \
    " calls, (SELECT self_amount FROM metric_stacks WHERE run_id = ?1 AND metric_id = ?4 AND stack_id = s.id),"   \
    " self_ns, wait_self_ns, preempted_self_ns, total_ns, wait_total_ns, preempted_total_ns"                      \
    " FROM stacks AS s WHERE s.run_id = ?1 AND s.parent_id = ?2 AND s.function_id > ?3 ORDER BY s.function_id LIMIT 1"

enum { CALLS_COLUMN = 3, AMOUNT_COLUMN, SELF_COLUMNS, TOTAL_COLUMNS = SELF_COLUMNS + 3 };

static WalkedTime time_at(sqlite3_stmt *row, int column) {
    return (WalkedTime){sqlite3_column_int64(row, column), sqlite3_column_int64(row, column + 1),
                        sqlite3_column_int64(row, column + 2)};
}

static WalkedTime less(WalkedTime whole, WalkedTime part) {
    return (WalkedTime){whole.wall_ns - part.wall_ns, whole.wait_ns - part.wait_ns,
                        whole.preempted_ns - part.preempted_ns};
}

/* A window can cut between a call's time and the samples that later divide it. */
static WalkedStack stack_with(const GArray *path, WalkedTime own) {
    int64_t wall_ns = MAX(own.wall_ns, 0), wait_ns = CLAMP(own.wait_ns, 0, wall_ns);
    int64_t preempted_ns = CLAMP(own.preempted_ns, 0, wait_ns);
    return (WalkedStack){.steps = (const Step *)path->data,
                         .depth = path->len,
                         .ns = {[TIME_WALL] = wall_ns,
                                [TIME_CPU] = wall_ns - wait_ns,
                                [TIME_WAIT] = wait_ns,
                                [TIME_BLOCKED] = wait_ns - preempted_ns,
                                [TIME_PREEMPTED] = preempted_ns}};
}

/* Adds the child of the path's last stack that follows `after`, a function's id; false if there is none. */
static bool descend(const Export *export, GArray *path, int64_t after, WalkedStack *stack) {
    guint depth = path->len;
    Step *parent = depth ? &g_array_index(path, Step, depth - 1) : NULL;
    sqlite3_stmt *row =
        database_query(export->database, NEXT_CHILD, SQL_INT(export->run), SQL_INT(parent ? parent->stack_id : 0),
                       SQL_INT(after), SQL_INT(export->metric.id));
    while (database_next_row(export->database, row)) {
        WalkedTime own = time_at(row, SELF_COLUMNS), total = time_at(row, TOTAL_COLUMNS);
        if (parent)
            parent->unwalked = less(parent->unwalked, total);
        Step step = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                     text_for_terminal((const char *)sqlite3_column_text(row, 2)), less(total, own)};
        *stack = stack_with(g_array_append_val(path, step), own);
        stack->calls = sqlite3_column_int64(row, CALLS_COLUMN);
        stack->amount = sqlite3_column_int64(row, AMOUNT_COLUMN);
        for (size_t i = 0; i < EXPORT_HEAP_METRICS && export->heap[i].name; i++)
            stack->heap[i] = database_integer(
                export->database,
                "SELECT self_amount FROM metric_stacks WHERE run_id = ? AND metric_id = ? AND stack_id = ?",
                SQL_INT(export->run), SQL_INT(export->heap[i].id), SQL_INT(step.stack_id));
    }
    return path->len > depth;
}

static void visit_hooks(const Export *export, GArray *path, WalkedTime time, StackVisitor *visit, void *data) {
    char name[] = WALK_HOOKS_NAME;
    Step step = {.function_id = WALK_HOOKS_ID, .name = name};
    WalkedStack stack = stack_with(g_array_append_val(path, step), time);
    visit(export, &stack, data);
    g_array_set_size(path, path->len - 1);
}

void walk_stacks(const Export *export, StackVisitor *visit, void *data) {
    bool has_hooks = database_integer(export->database, "SELECT overhead_ns > 0 FROM run_records WHERE id = ?",
                                      SQL_INT(export->run));
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(Step));
    for (int64_t after = -1;;) {
        WalkedStack stack;
        if (descend(export, path, after, &stack)) {
            visit(export, &stack, data);
            after = -1;
        } else if (path->len) {
            Step done = g_array_index(path, Step, path->len - 1);
            if (has_hooks && done.unwalked.wall_ns > 0)
                visit_hooks(export, path, done.unwalked, visit, data);
            after = done.function_id;
            g_free(done.name);
            g_array_set_size(path, path->len - 1);
        } else {
            return;
        }
    }
}
