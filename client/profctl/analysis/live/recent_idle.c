#include "client/profctl/analysis/live/recent_idle.h"

#include "client/profctl/analysis/idle/idle.h"
#include "client/profctl/analysis/live/recent_idle.sql.h"

struct BlockedTimes {
    GHashTable *of_stacks, *of_functions; /* self times, by id */
};

static int64_t time_in(GHashTable *times, int64_t id) {
    return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(times, GSIZE_TO_POINTER(id)));
}

static void add_time(GHashTable *times, int64_t id, int64_t ns) {
    if (ns)
        g_hash_table_insert(times, GSIZE_TO_POINTER(id), GSIZE_TO_POINTER(time_in(times, id) + ns));
}

BlockedTimes *blocked_times_of(const StackTree *marked) {
    BlockedTimes *times = g_new(BlockedTimes, 1);
    *times = (BlockedTimes){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    for (guint i = 1; i < marked->stacks->len; i++) {
        const TreeStack *stack = marked->stacks->pdata[i];
        add_time(times->of_stacks, stack->id, tree_blocked(stack->self));
    }
    for (guint i = 0; i < marked->functions->len; i++) {
        const TreeFunction *function = marked->functions->pdata[i];
        add_time(times->of_functions, function->id, tree_blocked(function->self));
    }
    return times;
}

static void turn_back(GHashTable *times, Database *database, const char *sql, int64_t run, int64_t since_ns) {
    sqlite3_stmt *row =
        database_query(database, sql, sql_named(":run", SQL_INT(run)), sql_named(":since", SQL_INT(since_ns)));
    while (database_next_row(database, row))
        add_time(times, sqlite3_column_int64(row, 0), -sqlite3_column_int64(row, 1));
}

void blocked_times_turn_back(BlockedTimes *times, Database *database, int64_t run, int64_t since_ns) {
    turn_back(times->of_stacks, database, sql_of_stacks, run, since_ns);
    turn_back(times->of_functions, database, sql_of_functions, run, since_ns);
}

void blocked_times_free(BlockedTimes *times) {
    if (!times)
        return;
    g_hash_table_unref(times->of_stacks);
    g_hash_table_unref(times->of_functions);
    g_free(times);
}

static TreeFunction *copy_function(StackTree *recent, const TreeFunction *function, const BlockedTimes *earlier) {
    TreeFunction *copy = stack_tree_function(recent, function->id);
    if (copy->id == function->id)
        return copy;
    int64_t ns = MAX(tree_blocked(function->self) - time_in(earlier->of_functions, function->id), 0);
    return stack_tree_add_function(
        recent,
        (TreeFunction){.id = function->id, .name = function->name, .module = function->module, .self = {ns, ns, 0, 0}});
}

StackTree *recent_idle(const StackTree *marked, const BlockedTimes *earlier) {
    StackTree *recent = stack_tree_new();
    for (guint i = 1; i < marked->stacks->len; i++) {
        const TreeStack *stack = marked->stacks->pdata[i];
        if (!stack->total.idle)
            continue;
        TreeStack copy = {.id = stack->id, .function = copy_function(recent, stack->function, earlier)};
        /* It is negative where samples have since handed a timed call's wait to its callee. */
        copy.self.idle = stack->self.idle ? stack->self.idle - time_in(earlier->of_stacks, stack->id) : 0;
        TreeStack *parent = stack_tree_find(recent, stack->parent->id);
        stack_tree_add_stack(recent, parent ? parent : stack_tree_root(recent), copy);
    }
    idle_add_up(recent);
    return recent;
}
