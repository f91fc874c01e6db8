#include "client/profctl/analysis/stack_tree.h"

#include "client/profctl/analysis/stack_tree.sql.h"

enum { TOTAL_COLUMNS = 6, SELF_COLUMNS = 9 }; /* of all the statements */

static const char *keep_text(StackTree *tree, const char *text) {
    return text ? g_string_chunk_insert_const(tree->texts, text) : NULL;
}

TreeFunction *stack_tree_add_function(StackTree *tree, TreeFunction function) {
    function.name = keep_text(tree, function.name);
    function.module = keep_text(tree, function.module);
    function.file = keep_text(tree, function.file);
    TreeFunction *added = g_memdup2(&function, sizeof function);
    g_ptr_array_add(tree->functions, added);
    g_hash_table_insert(tree->functions_by_id, GSIZE_TO_POINTER(added->id), added);
    return added;
}

static TreeStack *link_copy(TreeStack *parent, TreeStack stack) {
    stack.parent = parent;
    stack.next_sibling = parent->first_child;
    stack.depth = parent->depth + 1;
    return parent->first_child = g_memdup2(&stack, sizeof stack);
}

TreeStack *stack_tree_add_stack(StackTree *tree, TreeStack *parent, TreeStack stack) {
    stack.index = tree->stacks->len;
    TreeStack *added = link_copy(parent, stack);
    g_ptr_array_add(tree->stacks, added);
    g_hash_table_insert(tree->stacks_by_id, GSIZE_TO_POINTER(added->id), added);
    return added;
}

StackTree *stack_tree_new(void) {
    StackTree *tree = g_new(StackTree, 1);
    *tree = (StackTree){.stacks = g_ptr_array_new_with_free_func(g_free),
                        .functions = g_ptr_array_new_with_free_func(g_free),
                        .stacks_by_id = g_hash_table_new(NULL, NULL),
                        .functions_by_id = g_hash_table_new(NULL, NULL),
                        .texts = g_string_chunk_new(1 << 16)};
    g_ptr_array_add(tree->stacks, g_new0(TreeStack, 1));
    stack_tree_add_function(tree, (TreeFunction){.name = "[truncated]", .calls = TREE_UNKNOWN});
    return tree;
}

void stack_tree_free(StackTree *tree) {
    if (!tree)
        return;
    g_ptr_array_unref(tree->stacks);
    g_ptr_array_unref(tree->functions);
    g_hash_table_unref(tree->stacks_by_id);
    g_hash_table_unref(tree->functions_by_id);
    g_string_chunk_free(tree->texts);
    g_free(tree);
}

TreeStack *stack_tree_find(const StackTree *tree, int64_t stack_id) {
    return g_hash_table_lookup(tree->stacks_by_id, GSIZE_TO_POINTER(stack_id));
}

TreeFunction *stack_tree_function(const StackTree *tree, int64_t function_id) {
    TreeFunction *function = g_hash_table_lookup(tree->functions_by_id, GSIZE_TO_POINTER(function_id));
    return function ? function : tree->functions->pdata[0];
}

bool stack_tree_is_outermost(const TreeStack *stack) {
    for (const TreeStack *caller = stack->parent; caller; caller = caller->parent)
        if (caller->function == stack->function)
            return false;
    return true;
}

static TreeTime less(TreeTime whole, TreeTime part) {
    return (TreeTime){whole.wall - part.wall, whole.wait - part.wait, whole.preempted - part.preempted,
                      whole.idle - part.idle};
}

TreeTime stack_tree_hooks_time(const StackTree *tree, const TreeStack *stack) {
    if (!tree->has_hooks || !stack->function)
        return (TreeTime){0};
    TreeTime left = less(stack->total, stack->self);
    for (const TreeStack *callee = stack->first_child; callee; callee = callee->next_sibling)
        left = less(left, callee->total);
    return left.wall > 0 ? left : (TreeTime){0};
}

static const char *text_at(sqlite3_stmt *row, int column) { return (const char *)sqlite3_column_text(row, column); }

static int64_t calls_at(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_NULL ? TREE_UNKNOWN : sqlite3_column_int64(row, column);
}

static TreeTime time_at(sqlite3_stmt *row, int column) {
    return (TreeTime){sqlite3_column_int64(row, column), sqlite3_column_int64(row, column + 1),
                      sqlite3_column_int64(row, column + 2), 0};
}

static TreeAmount amount_at(sqlite3_stmt *row, int column) {
    return (TreeAmount){sqlite3_column_int64(row, column), sqlite3_column_int64(row, column + 1),
                        sqlite3_column_int64(row, column + 2)};
}

static StackTree *read_functions(Database *database, int64_t run, bool is_hidden) {
    StackTree *tree = stack_tree_new();
    tree->has_hooks = database_integer(database, sql_has_hooks, sql_named(":run", SQL_INT(run)));
    const char *sql = sql_fill(sql_functions, "schema", is_hidden ? "main." : "", "condition",
                               is_hidden ? sql_of_hidden_stacks : sql_of_run);
    sqlite3_stmt *row = database_query(database, sql, sql_named(":run", SQL_INT(run)));
    while (database_next_row(database, row))
        stack_tree_add_function(tree, (TreeFunction){.id = sqlite3_column_int64(row, 0),
                                                     .name = text_at(row, 1),
                                                     .module = text_at(row, 2),
                                                     .file = text_at(row, 3),
                                                     .calls = calls_at(row, 4),
                                                     .is_estimated = sqlite3_column_int(row, 5),
                                                     .total = time_at(row, TOTAL_COLUMNS),
                                                     .self = time_at(row, SELF_COLUMNS)});
    return tree;
}

static TreeStack stack_at(const StackTree *tree, sqlite3_stmt *row, bool is_of_metric) {
    TreeStack stack = {.id = sqlite3_column_int64(row, 0),
                       .function = stack_tree_function(tree, sqlite3_column_int64(row, 2)),
                       .calls = calls_at(row, 3),
                       .is_estimated = sqlite3_column_int(row, 4),
                       .is_self_estimated = sqlite3_column_int(row, 5)};
    if (is_of_metric) {
        stack.total_amount = amount_at(row, TOTAL_COLUMNS);
        stack.self_amount = amount_at(row, SELF_COLUMNS);
    } else {
        stack.total = time_at(row, TOTAL_COLUMNS);
        stack.self = time_at(row, SELF_COLUMNS);
        stack.has_time = sqlite3_column_type(row, TOTAL_COLUMNS) != SQLITE_NULL;
    }
    return stack;
}

StackTree *stack_tree_read_root(Database *database, int64_t run) { return read_functions(database, run, false); }

void stack_tree_read_callees(const StackTree *tree, Database *database, int64_t run, TreeStack *caller) {
    sqlite3_stmt *row = database_query(database, sql_callees, sql_named(":run", SQL_INT(run)),
                                       sql_named(":caller", SQL_INT(caller->id)));
    while (database_next_row(database, row))
        link_copy(caller, stack_at(tree, row, false));
}

void stack_tree_free_callees(TreeStack *caller) {
    while (caller->first_child) {
        g_autofree TreeStack *callee = caller->first_child;
        caller->first_child = callee->next_sibling;
    }
}

typedef enum { OF_TIMES, OF_HIDDEN_TIMES, OF_METRIC } Source;

/* A parent must have come before its child, so a damaged file cannot make a cycle. */
static StackTree *read_tree(Database *database, int64_t run, sqlite3_stmt *row, Source source) {
    StackTree *tree = read_functions(database, run, source == OF_HIDDEN_TIMES);
    while (database_next_row(database, row)) {
        TreeStack *parent = stack_tree_find(tree, sqlite3_column_int64(row, 1));
        stack_tree_add_stack(tree, parent ? parent : stack_tree_root(tree), stack_at(tree, row, source == OF_METRIC));
    }
    return tree;
}

static StackTree *read_times(Database *database, int64_t run, bool only_blocked, Source source) {
    const char *sql = sql_fill(sql_stacks, "schema", source == OF_HIDDEN_TIMES ? "main." : "");
    return read_tree(database, run,
                     database_query(database, sql, sql_named(":run", SQL_INT(run)),
                                    sql_named(":only_blocked", SQL_INT(only_blocked))),
                     source);
}

StackTree *stack_tree_read(Database *database, int64_t run) { return read_times(database, run, false, OF_TIMES); }

StackTree *stack_tree_read_blocked(Database *database, int64_t run) {
    return read_times(database, run, true, OF_TIMES);
}

StackTree *stack_tree_read_hidden(Database *database, int64_t run) {
    return read_times(database, run, true, OF_HIDDEN_TIMES);
}

StackTree *stack_tree_read_metric(Database *database, int64_t run, const ChosenMetric *metric) {
    if (!metric->name)
        return stack_tree_read(database, run);
    const char *sql =
        sql_fill(sql_metric_stacks, "rows", metric_rows(metric, METRIC_OF_STACKS), "total_growth",
                 metric->growth_id ? "total_growth" : "0", "self_growth", metric->growth_id ? "self_growth" : "0");
    return read_tree(database, run, database_query(database, sql), OF_METRIC);
}
