#include "client/profctl/verbs/report/run_data.h"

#include "client/profctl/analysis/idle/idle.h"
#include "client/profctl/analysis/memory/summary.h"
#include "client/profctl/analysis/overhead.h"
#include "client/profctl/analysis/run_window.h"
#include "client/profctl/analysis/totals/totals.h"
#include "client/profctl/verbs/report/call_data.h"
#include "client/profctl/verbs/report/metric_data.h"
#include "client/profctl/verbs/report/run_data.sql.h"
#include "client/profctl/verbs/report/stacks.h"
#include "schema/store/sharing.h"

enum {
    MOST_STACKS = 25000,
    MOST_FUNCTIONS = 3000, /* besides those that the stacks and the calls name */
    MOST_EDGES = 15000,
    MOST_HISTOGRAMS = 700,
    PLOTTED_FUNCTIONS = 7,
    PLOTTED_STEPS = 600, /* more intervals than this are joined */
};

/* The kinds of time that the page offers. It opens on the first. */
static json_t *list_times(Database *database, int64_t run, bool has_idle) {
    SqlValue of_run = sql_named(":run", SQL_INT(run));
    json_t *kinds = has_idle ? json_pack("[s]", "work") : json_array();
    if (database_integer(database, sql_is_timed, of_run))
        json_array_append_new(kinds, json_string("wall"));
    bool is_split = times_are_split(database, run);
    for (sqlite3_stmt *sums = database_query(database, sql_waiting, of_run); database_next_row(database, sums);) {
        json_array_append_new(kinds, json_string("cpu"));
        json_array_append_new(kinds, json_string(is_split ? "blocked" : "wait"));
        if (is_split && times_preemption_is_notable(sqlite3_column_double(sums, 0), sqlite3_column_double(sums, 1)))
            json_array_append_new(kinds, json_string("preempted"));
    }
    return kinds;
}

/* Returns the run's idle time. */
static int64_t add_stacks(json_t *data, Database *database, int64_t run) {
    g_autoptr(StackTree) tree = stack_tree_read(database, run);
    idle_mark(tree, database, run);
    stacks_add(data, database, tree, false, MOST_STACKS);
    g_autofree char *idle = idle_describe(tree);
    json_object_set_new(data, "idle", page_text(idle));
    return stack_tree_root(tree)->total.idle;
}

static void add_functions(json_t *data, Database *database, int64_t run) {
    SqlValue of_run = sql_named(":run", SQL_INT(run));
    Question question = {.database = database, .run = run, .time = TIME_WALL};
    g_auto(RunTotals) modules = {0};
    if (!totals_open(&modules, &question, TOTALS_OF_MODULES, NULL))
        return; /* the database keeps its error */
    json_object_set_new(data, "modules",
                        rows_of(database, question_ask(&question, sql_fill(sql_modules, "rows", modules.rows))));
    database_run(database, sql_choose_functions, of_run, rows_most(MOST_FUNCTIONS));
    const char *functions = sql_fill(sql_functions, "rows", totals_of_functions(&modules, &question));
    json_object_set_new(data, "functions", rows_of(database, question_ask(&question, functions)));
    json_object_set_new(data, "functions_without_time", rows_query(database, sql_functions_without_time));
    json_object_set_new(data, "edges", rows_query(database, sql_edges, of_run, rows_most(MOST_EDGES)));
    json_object_set_new(data, "buckets", rows_query(database, sql_buckets, of_run, rows_most(MOST_HISTOGRAMS)));
    json_object_set_new(data, "activity",
                        rows_query(database, sql_activity, of_run, rows_most(PLOTTED_FUNCTIONS),
                                   sql_named(":steps", SQL_INT(PLOTTED_STEPS))));
}

void run_data_add(json_t *data, Database *database, int64_t run) {
    SqlValue of_run = sql_named(":run", SQL_INT(run));
    database_run_script(database, sql_make_table);
    metric_data_add(data, database, run);
    int64_t idle_ns = add_stacks(data, database, run);
    json_t *caveats = rows_caveats(database, run);
    if (json_is_string(json_object_get(data, "pruning")))
        json_array_append(caveats, json_object_get(data, "pruning"));
    sqlite3_stmt *title = database_query(database, sql_fill(sql_title, "command", SHARED_COMMAND), of_run);
    while (database_next_row(database, title))
        json_object_set_new(data, "title", rows_value(title, 0));
    json_object_set_new(data, "run",
                        rows_query(database, sql_fill(sql_run, "rss_peak", RSS_PEAK_COLUMNS), of_run,
                                   sql_named(":idle", SQL_INT(idle_ns)),
                                   sql_named(":overhead_share", SQL_REAL(overhead_share(database, run)))));
    json_object_set_new(data, "is_window", json_boolean(run_window_of(database).is_open));
    json_object_set_new(data, "times", list_times(database, run, idle_ns > 0));
    json_object_set_new(data, "caveats", caveats);
    call_data_add(data, database, run);
    add_functions(data, database, run);
}
