#include "client/profctl/verbs/common/groups.h"

#include "client/profctl/verbs/common/metric_columns.h"
#include "schema/common/units.h"

#include <string.h>

static const struct {
    const char *view, *of_metrics, *by_thread, *id, *same, *columns, *noun, *heading, *name;
} kinds[] = {
    [SHARE_OF_FUNCTIONS] = {"function_stats", "function_metrics", "thread_functions", "function_id", "same_functions",
                            "function_id, function, module, file, line", "functions", "Function", "function"},
    [SHARE_OF_STACKS] = {"stack_stats", "stack_metrics", "thread_stacks", "stack_id", "same_stacks", "stack_id, stack",
                         "stacks", "Stack", "stack"},
};

static bool is_by_metric(const Question *question) { return question->metric.name && question->sort != SORT_CALLS; }

/* Those of the sum. */
static const char *rows_of(const Question *question, ShareKind kind) {
    return is_by_metric(question)
               ? metric_rows(&question->metric, kind == SHARE_OF_STACKS ? METRIC_OF_STACKS : METRIC_OF_FUNCTIONS)
               : kinds[kind].view;
}

/* Fills `members` with each run and its group's name, or NULL. Returns whether a run has several ranks, in which case
 * the members are threads. */
static bool find_members(const Question *question) {
    Database *database = question->database;
    database_run_script(database, "CREATE TEMP TABLE members (run_id INTEGER, thread_id INTEGER, name TEXT)");
    database_run(database,
                 sql_format("INSERT INTO members (run_id, thread_id, name)"
                            " SELECT id, NULL, iif(?2 = 'host', host, (SELECT value FROM main.run_tags"
                            " WHERE run_id = r.id AND name = ?2)) FROM main.runs AS r WHERE id IN (%s)",
                            question->run == RUN_SUM ? "SELECT old FROM same_run_records" : "?1"),
                 SQL_INT(question->run), SQL_TEXT(question->by));
    if (!g_str_equal(question->by, "rank") ||
        !database_integer(database, "SELECT 1 FROM members AS m JOIN main.threads AS t USING (run_id)"
                                    " WHERE rank IS NOT NULL AND m.name IS NOT CAST(rank AS TEXT) LIMIT 1"))
        return false;
    /* A thread that only samples have seen goes with its process. */
    database_run_script(database, "INSERT INTO members (run_id, thread_id, name)"
                                  " SELECT run_id, t.id, iif(count(rank) OVER (PARTITION BY run_id),"
                                  " max(rank) OVER (PARTITION BY run_id, pid), m.name)"
                                  " FROM members AS m JOIN main.threads AS t USING (run_id);"
                                  "DELETE FROM members WHERE thread_id IS NULL");
    return true;
}

static void add_up_groups(const Question *question, ShareKind kind, const char *figure, bool is_by_thread) {
    g_autoptr(GString) runs = g_string_new("0");
    for (sqlite3_stmt *row = database_query(question->database, "SELECT DISTINCT run_id FROM members");
         database_next_row(question->database, row);)
        g_string_append_printf(runs, ",%lld", sqlite3_column_int64(row, 0));
    const char *id = question->run == RUN_SUM
                         ? sql_format("(SELECT new FROM %s WHERE old = %s)", kinds[kind].same, kinds[kind].id)
                         : kinds[kind].id;
    database_run_script(question->database,
                        "CREATE TEMP TABLE groups AS SELECT DISTINCT name FROM members WHERE name IS NOT NULL"
                        " ORDER BY CAST(name AS INTEGER), name;"
                        "CREATE TEMP TABLE parts (id, name, figure, PRIMARY KEY (id, name)) WITHOUT ROWID");
    bool is_metric = is_by_metric(question);
    database_run(question->database,
                 sql_format("INSERT INTO parts (id, name, figure)"
                            " SELECT %s, m.name, %s(%s) FROM main.%s AS v JOIN members AS m USING (%s)"
                            " WHERE v.run_id IN (%s) AND m.name IS NOT NULL AND %s GROUP BY 1, 2",
                            id, is_metric && question->metric.rule == METRIC_PEAK ? "max" : "sum", figure,
                            is_by_thread ? kinds[kind].by_thread
                            : is_metric  ? kinds[kind].of_metrics
                                         : kinds[kind].view,
                            is_by_thread ? "thread_id" : "run_id", runs->str, is_metric ? "metric = ?" : "1"),
                 SQL_TEXT(question->metric.name));
}

static char *describe_groups(const Question *question, const char *figure, bool is_by_thread) {
    GString *text = g_string_new(NULL);
    int64_t groups = question_count(question, "SELECT count(*) FROM groups");
    g_string_printf(text, "%s by %s, of which there %s %ld; the ratio is the most over the mean", figure, question->by,
                    groups == 1 ? "is" : "are", groups);
    int64_t outside = question_count(question, "SELECT count(*) FROM members WHERE name IS NULL");
    if (outside)
        g_string_append_printf(text, "; left out, for having no %s: %ld %s%s", question->by, outside,
                               is_by_thread ? "thread" : "run", plural(outside));
    if (question->metric.rule != METRIC_PEAK &&
        question_count(question, "SELECT min(runs) < max(runs) FROM (SELECT count(DISTINCT run_id) AS runs FROM members"
                                 " WHERE name IS NOT NULL GROUP BY name)"))
        g_string_append_printf(text, "; each figure is a sum, and not every %s has as many runs", question->by);
    return g_string_free(text, FALSE);
}

/* A group in which it never ran has 0. */
#define GROUP_WITH(extreme)         \
    "(SELECT name FROM groups AS g" \
    " WHERE coalesce((SELECT figure FROM parts WHERE id = s.id AND name = g.name), 0) = s." extreme " LIMIT 1)"
#define EXTREME_GROUPS GROUP_WITH("least") " AS least_in, " GROUP_WITH("most") " AS most_in"
#define SPREADS                                                                                                \
    "(SELECT id, iif(count(*) < (SELECT count(*) FROM groups), 0, min(figure)) AS least, max(figure) AS most," \
    " total(figure) / (SELECT count(*) FROM groups) AS mean FROM parts GROUP BY id) AS s"

bool groups_compare(const Question *question, ShareKind kind, const char *figure, GError **error) {
    if (question->has_window || question->filter.thread || question->filter.pid)
        return fail_usage(error, "--by compares whole runs or ranks; drop --since, --until, --thread and -p");
    bool is_by_thread = find_members(question), is_of_calls = question->sort == SORT_CALLS;
    if (is_by_thread && (question->time != TIME_WALL || question->splits_inlined || is_by_metric(question)))
        return fail_usage(error, "the ranks of one run have plain wall time only;"
                                 " drop --time, --metric and --inlined, or record with 'mpirun profctl record'");
    if (!question_count(question, "SELECT count(name) FROM members"))
        return database_check(question->database, error) &&
               fail(error,
                    "%s has no %s; 'profctl query runs' lists hosts and tags, and 'profctl record --tag' gives them",
                    run_name(question->database, question->run), question->by);
    add_up_groups(question, kind, figure, is_by_thread);
    const char *unit = is_of_calls ? "calls" : strrchr(figure, '_') + 1;
    bool is_time = g_str_equal(unit, "ns");
    CellKind cell = is_time ? CELL_DURATION : is_of_calls ? CELL_NUMBER : metric_cell(&question->metric);
    const TableColumn columns[] = {
        {"Least", sql_format("least_%s", unit), cell, "estimated"},
        {"Mean", sql_format("mean_%s", unit), cell == CELL_NUMBER ? CELL_REAL : cell, "estimated"},
        {"Most", sql_format("most_%s", unit), cell, "estimated"},
        {"Ratio", "ratio", CELL_REAL, NULL},
        {"Least in", "least_in", CELL_TEXT, NULL},
        {"Most in", "most_in", CELL_TEXT, NULL},
        {kinds[kind].heading, kinds[kind].name, CELL_TEXT, NULL},
        {0},
    };
    const char *estimated = is_of_calls ? "0"
                            : !is_time  ? (question->sort == SORT_TOTAL ? "total_error > 0" : "self_error > 0")
                            : question->time != TIME_WALL  ? "1"
                            : question->sort == SORT_TOTAL ? "estimated"
                                                           : "self_estimated";
    const char *source =
        sql_format("(SELECT s.* FROM " SPREADS " CROSS JOIN %s AS v ON v.%s = s.id"
                   " WHERE v.%s IS NOT NULL AND %s)",
                   rows_of(question, kind), kinds[kind].id, figure, filter_functions(&question->filter, "function_id"));
    g_autofree char *groups = describe_groups(question, figure, is_by_thread);
    Listing listing = {
        .noun = kinds[kind].noun,
        .columns = columns,
        .rows = sql_format("SELECT run_id, %s, least AS least_%s, %s AS mean_%s, most AS most_%s,"
                           " round(most / mean, 2) AS ratio, " EXTREME_GROUPS ", %s AS estimated"
                           " FROM (SELECT * FROM %s ORDER BY most DESC, id LIMIT :limit) AS s"
                           " CROSS JOIN %s AS v ON v.%s = s.id ORDER BY most DESC, id",
                           kinds[kind].columns, unit, cell != CELL_NUMBER ? "CAST(round(mean) AS INTEGER)" : "mean",
                           unit, unit, estimated, source, rows_of(question, kind), kinds[kind].id),
        .source = source,
        .if_any = groups,
    };
    return question_answer(question, &listing, error);
}
