#include "client/profctl/analysis/explain/program.h"

#include "client/profctl/analysis/names.h"
#include "client/profctl/analysis/run_window.h"
#include "client/profctl/analysis/times.h"

#include <string.h>

static const char *const state_names[] = {
    [STATE_RUNNING] = "running",     [STATE_SLEEPING] = "sleeping", [STATE_LOCK] = "lock",
    [STATE_PREEMPTED] = "preempted", [STATE_BRIEF] = "brief",       [STATE_UNKNOWN] = NULL};

const char *state_name(State state) { return state_names[state]; }

static State state_named(const char *name) {
    State state = STATE_RUNNING;
    while (state < STATE_UNKNOWN && !(name && g_strcmp0(name, state_names[state]) == 0))
        state++;
    return state;
}

static const char *text_at(sqlite3_stmt *row, int column) { return (const char *)sqlite3_column_text(row, column); }
static void *key_at(sqlite3_stmt *row, int column) { return GSIZE_TO_POINTER(sqlite3_column_int64(row, column)); }

static void read_functions(Program *program) {
    /* The view lacks a function that only a kept call's samples have shown. */
    sqlite3_stmt *row = database_query(
        program->database,
        "SELECT f.id, f.name, s.calls, s.total_ns, s.max_ns, s.estimated, m.name = '[region]', m.name = '[kernel]',"
        " " IS_LIBRARY(
            "f.name",
            "f.file") " FROM functions AS f LEFT JOIN modules AS m ON m.id = f.module_id"
                      " LEFT JOIN function_stats AS s ON s.run_id = ?1 AND s.function_id = f.id WHERE f.run_id = ?1",
        SQL_INT(program->run));
    while (database_next_row(program->database, row)) {
        Function function = {.id = sqlite3_column_int64(row, 0),
                             .name = g_string_chunk_insert(program->texts, text_at(row, 1)),
                             .calls = sqlite3_column_int64(row, 2),
                             .total_ns = sqlite3_column_int64(row, 3),
                             .max_ns = sqlite3_column_int64(row, 4),
                             .is_estimated = sqlite3_column_int(row, 5),
                             .is_region = sqlite3_column_int(row, 6),
                             .is_kernel = sqlite3_column_int(row, 7),
                             .is_library = sqlite3_column_int(row, 8)};
        program->has_hooks |= function.calls > 0;
        g_hash_table_insert(program->functions, key_at(row, 0), g_memdup2(&function, sizeof function));
    }
}

/* Parents come first, so a damaged file cannot make a cycle. */
static void read_stacks(Program *program) {
    sqlite3_stmt *row = database_query(program->database,
                                       "SELECT stack_id, parent_id, function_id, calls, total_ns,"
                                       " coalesce(cpu_self_ns, self_ns), coalesce(blocked_self_ns, wait_self_ns),"
                                       " coalesce(blocked_total_ns, wait_total_ns), preempted_self_ns"
                                       " FROM stack_stats WHERE run_id = ? ORDER BY stack_id",
                                       SQL_INT(program->run));
    while (database_next_row(program->database, row)) {
        Stack *stack = g_new(Stack, 1);
        *stack = (Stack){.parent = g_hash_table_lookup(program->stacks, key_at(row, 1)),
                         .function = program_function(program, sqlite3_column_int64(row, 2)),
                         .calls = sqlite3_column_int64(row, 3),
                         .total_ns = sqlite3_column_int64(row, 4),
                         .running_ns = sqlite3_column_int64(row, 5),
                         .off_core_ns = sqlite3_column_int64(row, 6),
                         .all_off_ns = sqlite3_column_int64(row, 7),
                         .preempted_ns = sqlite3_column_int64(row, 8)};
        if (stack->parent) {
            stack->next_sibling = stack->parent->first_child;
            stack->parent->first_child = stack;
        }
        g_hash_table_insert(program->stacks, key_at(row, 0), stack);
        g_ptr_array_add(program->all_stacks, stack);
    }
}

static void read_waits(Program *program) {
    sqlite3_stmt *row = database_query(program->database,
                                       "SELECT wait_id, stack_id, holder_stack_id, state, holder_state, lock_id,"
                                       " coalesce(lock, 'a lock'), lock_kind = 'condition', waits, wait_ns,"
                                       " coalesce(max_ns, wait_ns / waits)"
                                       " FROM wait_stats WHERE run_id = ? ORDER BY wait_ns DESC",
                                       SQL_INT(program->run));
    while (database_next_row(program->database, row)) {
        Stack *stack = g_hash_table_lookup(program->stacks, key_at(row, 1));
        State state = state_named(text_at(row, 3));
        Wait *wait = g_new(Wait, 1);
        *wait = (Wait){.stack = stack,
                       .holder = g_hash_table_lookup(program->stacks, key_at(row, 2)),
                       .state = state < STATES ? state : STATE_SLEEPING,
                       .holder_state = state_named(text_at(row, 4)),
                       .lock_id = sqlite3_column_int64(row, 5),
                       .lock = g_string_chunk_insert_const(program->texts, text_at(row, 6)),
                       .is_condition = sqlite3_column_int(row, 7),
                       .count = sqlite3_column_int64(row, 8),
                       .ns = sqlite3_column_int64(row, 9),
                       .max_ns = sqlite3_column_int64(row, 10)};
        if (stack)
            stack->waited_ns += wait->ns;
        g_hash_table_insert(program->waits, key_at(row, 0), wait);
        g_ptr_array_add(program->all_waits, wait);
    }
}

/* Takes out the waits that samples have not, as in a run without any. */
static void discount_waits(Program *program) {
    for (guint i = 0; i < program->all_stacks->len; i++) {
        Stack *stack = program->all_stacks->pdata[i];
        stack->running_ns = MAX(0, stack->running_ns - MAX(0, stack->waited_ns - stack->all_off_ns));
    }
}

Program *program_read(Database *database, int64_t run) {
    Program *program = g_new(Program, 1);
    *program = (Program){
        .database = database,
        .run = run,
        .duration_ns = database_integer(database, "SELECT duration_ns FROM runs WHERE id = ?", SQL_INT(run)),
        .is_timed = database_integer(database, "SELECT is_timed FROM runs WHERE id = ?", SQL_INT(run)),
        .is_imported =
            database_integer(database, "SELECT imported_from IS NOT NULL FROM runs WHERE id = ?", SQL_INT(run)),
        .is_window = run_window_of(database).is_open,
        .is_sampled =
            database_integer(database, "SELECT count(wait_self_ns) FROM function_stats WHERE run_id = ?", SQL_INT(run)),
        .is_split = times_are_split(database, run),
        .functions = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .stacks = g_hash_table_new(NULL, NULL),
        .waits = g_hash_table_new(NULL, NULL),
        .all_stacks = g_ptr_array_new_with_free_func(g_free),
        .all_waits = g_ptr_array_new_with_free_func(g_free),
        .texts = g_string_chunk_new(1 << 16)};
    read_functions(program);
    read_stacks(program);
    read_waits(program);
    if (!program->is_split)
        discount_waits(program);
    return program;
}

void program_free(Program *program) {
    if (!program)
        return;
    g_hash_table_unref(program->functions);
    g_hash_table_unref(program->stacks);
    g_hash_table_unref(program->waits);
    g_ptr_array_unref(program->all_stacks);
    g_ptr_array_unref(program->all_waits);
    g_string_chunk_free(program->texts);
    g_free(program);
}

const Function *program_function(const Program *program, int64_t id) {
    static const Function truncated = {.name = "[truncated]"};
    const Function *function = g_hash_table_lookup(program->functions, GSIZE_TO_POINTER(id));
    return function ? function : &truncated;
}

const Stack *program_stack(const Program *program, int64_t id) {
    return g_hash_table_lookup(program->stacks, GSIZE_TO_POINTER(id));
}

const Wait *program_wait(const Program *program, int64_t id) {
    return g_hash_table_lookup(program->waits, GSIZE_TO_POINTER(id));
}

bool stack_has(const Stack *stack, const Function *function) {
    while (stack && stack->function != function)
        stack = stack->parent;
    return stack;
}

const Function *stack_own_function(const Stack *stack) {
    for (const Stack *at = stack; at; at = at->parent)
        if (!at->function->is_library)
            return at->function;
    return stack ? stack->function : NULL;
}

bool function_is_unnamed(const Function *function) { return strstr(function->name, "+0x"); }

const Function *stack_sleeps_in(const Stack *stack) {
    const Stack *most = NULL;
    for (const Stack *child = stack ? stack->first_child : NULL; child; child = child->next_sibling)
        if (!child->function->calls && !child->function->is_kernel &&
            child->all_off_ns > (most ? most->all_off_ns : stack->off_core_ns))
            most = child;
    while (most && function_is_unnamed(most->function))
        most = most->first_child;
    return most && !most->function->is_kernel ? most->function : NULL;
}
