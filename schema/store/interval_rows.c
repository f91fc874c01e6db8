#include "schema/store/interval_rows.h"

#include "schema/store/connection.h"
#include "schema/store/figures.h"

typedef struct Stack {
    int64_t id;
    struct Stack *parent;
    StackLinks links;
    uint64_t *values; /* NULL unless it is part of the figures in hand */
} Stack;

typedef struct {
    sqlite3_vtab base;
    Database *database;
} Table;

typedef struct {
    sqlite3_vtab_cursor base;
    GHashTable *stacks; /* by id: those that were read from the file so far */
    Figures *figures;
    GHashTableIter rows;
    const FigureRow *row; /* NULL at the end */
    int64_t subject;      /* 0 for all */
} Cursor;

static Stack *find_stack(Cursor *cursor, int64_t id) {
    Database *database = ((Table *)cursor->base.pVtab)->database;
    Stack *first = NULL, **place = &first;
    while (id && !(*place = g_hash_table_lookup(cursor->stacks, &id))) {
        Stack *stack = *place = g_memdup2(&(Stack){.id = id}, sizeof *stack);
        g_hash_table_add(cursor->stacks, stack);
        sqlite3_stmt *row = database_query(
            database,
            "SELECT parent_id * (parent_id < id), function_id, edge_id, host_id FROM main.stacks WHERE id = ?",
            SQL_INT(id));
        for (id = 0; database_next_row(database, row); id = sqlite3_column_int64(row, 0))
            stack->links =
                (StackLinks){sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)};
        place = &stack->parent;
    }
    return first;
}

static int children_first(const void *one, const void *other) {
    const Stack *a = *(Stack *const *)one, *b = *(Stack *const *)other;
    return (a->id < b->id) - (a->id > b->id);
}

static void restore_what_follows(Cursor *cursor) {
    g_autoptr(GPtrArray) stacks = g_ptr_array_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_hash_table_iter_init(&cursor->rows, cursor->figures);
    for (FigureRow *row; g_hash_table_iter_next(&cursor->rows, (void **)&row, NULL);)
        if (row->subject == OF_STACK)
            g_ptr_array_add(rows, row);
    for (guint i = 0; i < rows->len; i++)
        for (Stack *stack = find_stack(cursor, ((FigureRow *)rows->pdata[i])->id); stack && !stack->values;
             stack = stack->parent) {
            stack->values = figures_of(cursor->figures, OF_STACK, stack->id);
            g_ptr_array_add(stacks, stack);
        }
    g_ptr_array_sort(stacks, children_first);
    for (guint i = 0; i < stacks->len; i++) {
        Stack *stack = stacks->pdata[i];
        for (int state = 0; state < FIGURE_STATES; state++) {
            stack->values[TOTAL_CPU + state] += stack->values[SELF_CPU + state];
            if (stack->parent)
                stack->parent->values[TOTAL_CPU + state] += stack->values[TOTAL_CPU + state];
        }
        if (cursor->subject != OF_STACK)
            figures_pass_on(cursor->figures, stack->links, stack->values, 1);
        stack->values = NULL;
    }
}

enum { SUBJECT_COLUMN, ID_COLUMN, FIRST_FIGURE_COLUMN };

#define FIGURE_NAMES \
    "calls, total_ns, self_ns, wait_total_ns, wait_self_ns, preempted_total_ns, preempted_self_ns, inline_shift_ns"

/* Each column is the sum of a range of values. */
static const struct {
    int first, last;
} columns[] = {{CALLS, CALLS},
               {TOTAL_CPU, TOTAL_BLOCKED},
               {SELF_CPU, SELF_BLOCKED},
               {TOTAL_PREEMPTED, TOTAL_BLOCKED},
               {SELF_PREEMPTED, SELF_BLOCKED},
               {TOTAL_PREEMPTED, TOTAL_PREEMPTED},
               {SELF_PREEMPTED, SELF_PREEMPTED},
               {INLINE_SHIFT, INLINE_SHIFT}};

enum { PACKED_COLUMN = FIRST_FIGURE_COLUMN + G_N_ELEMENTS(columns) };

static int connect_table(sqlite3 *connection, void *database, G_GNUC_UNUSED int count,
                         G_GNUC_UNUSED const char *const *arguments, sqlite3_vtab **table, G_GNUC_UNUSED char **error) {
    int code =
        sqlite3_declare_vtab(connection, "CREATE TABLE x (subject, subject_id, " FIGURE_NAMES ", packed HIDDEN)");
    if (code == SQLITE_OK)
        *table = g_memdup2(&(Table){.database = database}, sizeof(Table));
    return code;
}

static int disconnect_table(sqlite3_vtab *table) {
    g_free(table);
    return SQLITE_OK;
}

/* The arguments of a scan are the packed figures, and then the subject if one is asked for. */
static int plan_scan(G_GNUC_UNUSED sqlite3_vtab *table, sqlite3_index_info *plan) {
    int packed = -1, subject = -1;
    for (int i = 0; i < plan->nConstraint; i++)
        if (plan->aConstraint[i].usable && plan->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ) {
            packed = plan->aConstraint[i].iColumn == PACKED_COLUMN ? i : packed;
            subject = plan->aConstraint[i].iColumn == SUBJECT_COLUMN ? i : subject;
        }
    if (packed < 0)
        return SQLITE_CONSTRAINT;
    plan->aConstraintUsage[packed] = (struct sqlite3_index_constraint_usage){.argvIndex = 1, .omit = true};
    if (subject >= 0)
        plan->aConstraintUsage[subject].argvIndex = 2;
    plan->estimatedCost = 1000;
    return SQLITE_OK;
}

static int open_cursor(G_GNUC_UNUSED sqlite3_vtab *table, sqlite3_vtab_cursor **opened) {
    Cursor cursor = {.stacks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                     .figures = figures_new()};
    *opened = g_memdup2(&cursor, sizeof cursor);
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
    g_hash_table_unref(((Cursor *)base)->stacks);
    g_hash_table_unref(((Cursor *)base)->figures);
    g_free(base);
    return SQLITE_OK;
}

static int step(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base;
    while (g_hash_table_iter_next(&cursor->rows, (void **)&cursor->row, NULL))
        if ((!cursor->subject || cursor->row->subject == cursor->subject) && figures_count_values(cursor->row))
            return SQLITE_OK;
    cursor->row = NULL;
    return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, G_GNUC_UNUSED int plan, G_GNUC_UNUSED const char *plan_text, int count,
                      sqlite3_value **arguments) {
    Cursor *cursor = (Cursor *)base;
    cursor->subject = count > 1 ? sqlite3_value_int64(arguments[1]) : 0;
    g_hash_table_remove_all(cursor->figures);
    figures_add_packed(cursor->figures, arguments[0]);
    if (cursor->subject <= OF_EDGE)
        restore_what_follows(cursor);
    g_hash_table_iter_init(&cursor->rows, cursor->figures);
    return database_has_failed(((Table *)base->pVtab)->database) ? SQLITE_ERROR : step(base);
}

static int is_at_end(sqlite3_vtab_cursor *base) { return !((Cursor *)base)->row; }

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const FigureRow *row = ((Cursor *)base)->row;
    if (column < FIRST_FIGURE_COLUMN) {
        sqlite3_result_int64(context, column == SUBJECT_COLUMN ? row->subject : row->id);
    } else if (column < PACKED_COLUMN) {
        uint64_t sum = 0;
        for (int i = columns[column - FIRST_FIGURE_COLUMN].first; i <= columns[column - FIRST_FIGURE_COLUMN].last; i++)
            sum += row->values[i];
        sqlite3_result_int64(context, (int64_t)sum);
    }
    return SQLITE_OK;
}

static int read_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id) {
    *id = (sqlite3_int64)((uint64_t)((Cursor *)base)->row->subject << 48 | (uint64_t)((Cursor *)base)->row->id);
    return SQLITE_OK;
}

static void add_to_sum(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments) {
    Figures **sum = (Figures **)sqlite3_aggregate_context(context, sizeof(Figures *));
    if (sum)
        figures_add_packed(*sum ? *sum : (*sum = figures_new()), arguments[0]);
}

static void finish_sum(sqlite3_context *context) {
    Figures **sum = (Figures **)sqlite3_aggregate_context(context, 0);
    g_autoptr(Figures) figures = sum ? *sum : figures_new();
    g_autoptr(GByteArray) packed = figures_pack(figures);
    sqlite3_result_blob64(context, packed->data, packed->len, SQLITE_TRANSIENT);
}

void interval_rows_add_functions(Database *database) {
    static const sqlite3_module module = {.xConnect = connect_table,
                                          .xBestIndex = plan_scan,
                                          .xDisconnect = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = start_scan,
                                          .xNext = step,
                                          .xEof = is_at_end,
                                          .xColumn = read_column,
                                          .xRowid = read_row_id};
    connection_succeeded(database, sqlite3_create_module(database->connection, "unpacked", &module, database));
    connection_succeeded(database, sqlite3_create_function(database->connection, "sum_packed", 1, SQLITE_UTF8, NULL,
                                                           NULL, add_to_sum, finish_sum));
    database_add_function(database, "moved", figures_move_ids);
}

void interval_rows_speed_up(Database *database, const char *id) {
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_printf(script,
                    "DROP VIEW IF EXISTS temp.interval_rows; CREATE TEMP VIEW interval_rows AS"
                    " SELECT run_id, start_ns, end_ns, subject, %s AS subject_id, calls, d.total_ns, self_ns,"
                    " wait_total_ns, wait_self_ns, preempted_total_ns, preempted_self_ns FROM intervals AS i"
                    " CROSS JOIN main.interval_figures AS p ON interval_id = i.id CROSS JOIN unpacked(p.packed) AS d;",
                    id);
    sqlite3_stmt *row = database_query(database, "SELECT substr(sql, length('CREATE VIEW ')) FROM main.sqlite_master"
                                                 " WHERE type = 'view' AND name IN ('function_intervals',"
                                                 " 'stack_intervals', 'edge_intervals', 'thread_intervals')");
    while (database_next_row(database, row))
        g_string_append_printf(script, "CREATE TEMP VIEW IF NOT EXISTS %s;", sqlite3_column_text(row, 0));
    database_run_script(database, script->str);
}
