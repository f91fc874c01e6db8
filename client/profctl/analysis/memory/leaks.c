#include "client/profctl/analysis/memory/leaks.h"

#include "client/profctl/analysis/memory/growth.h"
#include "client/profctl/analysis/memory/leaks.sql.h"
#include "schema/store/metric_changes.h"

#include <math.h>

typedef struct {
    guint point; /* the index of the interval's end */
    int64_t bytes;
} Step;

/* Of one stack, or of all that end in one function and are no leak by themselves. */
typedef struct {
    int64_t stack_id, stack_growth;
    unsigned stack_count;
    GArray *steps;
    int64_t last_bytes, growth;
    double variance;
} Holder;

typedef struct {
    Database *database;
    int64_t run, metric_id, least_bytes;
    GArray *points;      /* of GrowthPoint, with the times that all holders share */
    GHashTable *holders; /* by stack */
} Search;

static void free_holder(void *holder) {
    g_array_unref(((Holder *)holder)->steps);
    g_free(holder);
}

static Holder *holder_of(GHashTable *holders, int64_t id) {
    Holder *holder = g_hash_table_lookup(holders, GSIZE_TO_POINTER(id));
    if (!holder) {
        holder = g_memdup2(&(Holder){.steps = g_array_new(FALSE, FALSE, sizeof(Step))}, sizeof *holder);
        g_hash_table_insert(holders, GSIZE_TO_POINTER(id), holder);
    }
    return holder;
}

/* What changed after the window is taken off what is held now. */
static void add_changes(Search *search, sqlite3_value *packed, bool is_later) {
    g_autoptr(Figures) changes = figures_new();
    figures_add_packed(changes, packed);
    GHashTableIter all;
    g_hash_table_iter_init(&all, changes);
    for (const FigureRow *row; g_hash_table_iter_next(&all, (void **)&row, NULL);) {
        if (row->subject != OF_STACK)
            continue;
        Holder *holder = holder_of(search->holders, row->id);
        Step step = {search->points->len - 1, (int64_t)row->values[CHANGE_AMOUNT]};
        if (is_later) {
            holder->last_bytes -= step.bytes;
            continue;
        }
        g_array_append_val(holder->steps, step);
        holder->growth += step.bytes;
        holder->variance += metric_changes_variance(row);
    }
}

static void read_changes(Search *search, Window window) {
    sqlite3_stmt *row =
        database_query(search->database, sql_changes, sql_named(":run", SQL_INT(search->run)),
                       sql_named(":metric", SQL_INT(search->metric_id)), sql_named(":since", SQL_INT(window.since_ns)),
                       sql_named(":until", SQL_INT(window.until_ns)));
    while (database_next_row(search->database, row)) {
        bool is_later = sqlite3_column_int(row, 2);
        for (int column = search->points->len > 0; column < 2 && !is_later; column++)
            g_array_append_vals(search->points, &(GrowthPoint){.at_ns = sqlite3_column_int64(row, column)}, 1);
        if (sqlite3_column_type(row, 3) != SQLITE_NULL)
            add_changes(search, sqlite3_column_value(row, 3), is_later);
    }
}

static bool add_if_leak(const Search *search, const Holder *holder, GArray *leaks) {
    GrowthPoint *points = (GrowthPoint *)search->points->data;
    guint count = search->points->len;
    if (holder->growth < search->least_bytes)
        return false;
    for (guint i = 0; i < count; i++)
        points[i].bytes = i ? 0 : holder->last_bytes - holder->growth;
    for (guint i = 0; i < holder->steps->len; i++)
        points[g_array_index(holder->steps, Step, i).point].bytes += g_array_index(holder->steps, Step, i).bytes;
    for (guint i = 1; i < count; i++)
        points[i].bytes += points[i - 1].bytes;
    /* One standard error is enough, since the rule also wants a rise in each part, which chance seldom gives. */
    double least_bytes = fmax((double)search->least_bytes, sqrt(fabs(holder->variance)));
    Leak leak = {holder->stack_id,
                 holder->stack_count,
                 points[0].bytes,
                 holder->last_bytes,
                 points[count - 1].at_ns - points[0].at_ns,
                 growth_rate(points, count, least_bytes),
                 holder->variance != 0};
    if (leak.bytes_per_s > 0)
        g_array_append_val(leaks, leak);
    return leak.bytes_per_s > 0;
}

static void join(Holder *function, const Holder *stack) {
    if (!function->stack_count++ || stack->growth > function->stack_growth) {
        function->stack_id = stack->stack_id;
        function->stack_growth = stack->growth;
    }
    g_array_append_vals(function->steps, stack->steps->data, stack->steps->len);
    function->last_bytes += stack->last_bytes;
    function->growth += stack->growth;
    function->variance += stack->variance;
}

GArray *leaks_find(Database *database, int64_t run, const char *metric, Window window, int64_t least_bytes) {
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(GrowthPoint));
    g_autoptr(GHashTable) stacks = g_hash_table_new_full(NULL, NULL, NULL, free_holder);
    g_autoptr(GHashTable) functions = g_hash_table_new_full(NULL, NULL, NULL, free_holder);
    int64_t id = database_integer(database, sql_metric_id, sql_named(":run", SQL_INT(run)),
                                  sql_named(":name", SQL_TEXT(metric)));
    Search search = {database, run, id, least_bytes, points, stacks};
    GArray *leaks = g_array_new(FALSE, FALSE, sizeof(Leak));
    if (!id)
        return leaks;
    read_changes(&search, window);
    sqlite3_stmt *row =
        database_query(database, sql_held_now, sql_named(":run", SQL_INT(run)), sql_named(":metric", SQL_INT(id)));
    while (database_next_row(database, row)) {
        Holder *stack = g_hash_table_lookup(stacks, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)));
        if (!stack)
            continue;
        stack->stack_id = sqlite3_column_int64(row, 0);
        stack->stack_count = 1;
        stack->last_bytes += sqlite3_column_int64(row, 2);
        if (!add_if_leak(&search, stack, leaks))
            join(holder_of(functions, sqlite3_column_int64(row, 1)), stack);
    }
    GHashTableIter all;
    g_hash_table_iter_init(&all, functions);
    for (const Holder *function; g_hash_table_iter_next(&all, NULL, (void **)&function);)
        if (function->stack_count > 1)
            add_if_leak(&search, function, leaks);
    return leaks;
}
