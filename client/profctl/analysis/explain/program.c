#include "client/profctl/analysis/explain/program.h"

#include "client/profctl/analysis/explain/idle_waits.h"
#include "client/profctl/analysis/explain/program.sql.h"
#include "client/profctl/analysis/program_kind.h"
#include "client/profctl/analysis/run_window.h"
#include "client/profctl/analysis/times.h"

static const char *const state_names[] = {
    [STATE_RUNNING] = "running",     [STATE_SLEEPING] = "sleeping", [STATE_LOCK] = "lock",
    [STATE_PREEMPTED] = "preempted", [STATE_BRIEF] = "brief",       [STATE_UNKNOWN] = NULL};

const char *state_name(State state) { return state_names[state]; }

State state_named(const char *name) {
    State state = STATE_RUNNING;
    while (state < STATE_UNKNOWN && !(name && g_strcmp0(name, state_names[state]) == 0))
        state++;
    return state;
}

static const char *text_at(sqlite3_stmt *row, int column) { return (const char *)sqlite3_column_text(row, column); }

static void read_run(Program *program) {
    sqlite3_stmt *row = database_query(program->database, sql_run, sql_named(":run", SQL_INT(program->run)));
    while (database_next_row(program->database, row)) {
        program->is_timed = sqlite3_column_int(row, 0);
        program->is_imported = sqlite3_column_int(row, 1);
        program->is_command = !program->is_window && !sqlite3_column_int(row, 2);
        program->is_sampled = sqlite3_column_int(row, 3);
    }
    for (guint i = 0; i < program->tree->functions->len; i++)
        program->has_hooks |= function_has_hooks(program->tree->functions->pdata[i]);
}

static void read_waits(Program *program) {
    sqlite3_stmt *row = database_query(program->database, sql_waits, sql_named(":run", SQL_INT(program->run)));
    while (database_next_row(program->database, row)) {
        State state = state_named(text_at(row, 3));
        Wait *wait = g_new(Wait, 1);
        *wait = (Wait){.stack = stack_tree_find(program->tree, sqlite3_column_int64(row, 1)),
                       .holder = stack_tree_find(program->tree, sqlite3_column_int64(row, 2)),
                       .state = state < STATES ? state : STATE_SLEEPING,
                       .holder_state = state_named(text_at(row, 4)),
                       .lock_id = sqlite3_column_int64(row, 5),
                       .lock = g_string_chunk_insert_const(program->texts, text_at(row, 6)),
                       .is_condition = sqlite3_column_int(row, 7),
                       .count = sqlite3_column_int64(row, 8),
                       .ns = sqlite3_column_int64(row, 9),
                       .max_ns = sqlite3_column_int64(row, 10)};
        wait->place = stack_own_function(stack_tree_find(program->tree, sqlite3_column_int64(row, 11)));
        wait->holder_function = stack_own_function(wait->holder);
        g_hash_table_insert(program->waits_by_id, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)), wait);
        g_ptr_array_add(program->waits, wait);
    }
}

Program *program_read(Database *database, int64_t run) {
    Program *program = g_new(Program, 1);
    *program = (Program){.database = database,
                         .run = run,
                         .is_window = run_window_of(database).is_open,
                         .is_split = times_are_split(database, run),
                         .tree = stack_tree_read(database, run),
                         .waits = g_ptr_array_new_with_free_func(g_free),
                         .waits_by_id = g_hash_table_new(NULL, NULL),
                         .texts = g_string_chunk_new(1 << 16)};
    read_run(program);
    read_waits(program);
    idle_waits_mark(program);
    return program;
}

void program_free(Program *program) {
    if (!program)
        return;
    stack_tree_free(program->tree);
    g_hash_table_unref(program->waits_by_id);
    g_ptr_array_unref(program->waits);
    g_string_chunk_free(program->texts);
    g_free(program);
}

const TreeFunction *program_function(const Program *program, int64_t id) {
    return stack_tree_function(program->tree, id);
}

const Wait *program_wait(const Program *program, int64_t id) {
    return g_hash_table_lookup(program->waits_by_id, GSIZE_TO_POINTER(id));
}

int64_t program_work_ns(const Program *program) {
    int64_t ns = 0;
    for (const TreeStack *stack = stack_tree_root(program->tree)->first_child; stack; stack = stack->next_sibling)
        ns += tree_work(stack->total) - stack->total.preempted;
    return ns;
}

bool program_is_worth_tracing(const Program *program) {
    return program_kind(&(Question){.database = program->database, .run = program->run}) != PROGRAM_OTHER;
}

bool stack_has(const TreeStack *stack, const TreeFunction *function) {
    while (stack && stack->function != function)
        stack = stack->parent;
    return stack;
}

const TreeFunction *stack_own_function(const TreeStack *stack) {
    for (const TreeStack *at = stack; at && at->function; at = at->parent)
        if (!function_is_library(at->function))
            return at->function;
    return stack ? stack->function : NULL;
}

const TreeFunction *stack_sleeps_in(const TreeStack *stack) {
    const TreeStack *most = NULL;
    for (const TreeStack *child = stack ? stack->first_child : NULL; child; child = child->next_sibling)
        if (!function_has_hooks(child->function) && !function_is_kernel(child->function) &&
            tree_blocked(child->total) > tree_blocked(most ? most->total : stack->self))
            most = child;
    while (most && function_is_unnamed(most->function))
        most = most->first_child;
    return most && !function_is_kernel(most->function) ? most->function : NULL;
}

bool waits_agree(const Wait *one, const Wait *other) {
    return one->state == other->state && one->lock_id == other->lock_id && one->holder_state == other->holder_state &&
           one->place == other->place && one->holder_function == other->holder_function;
}
