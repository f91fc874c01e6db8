#include "client/profctl/verbs/report/metric_data.h"

#include "client/profctl/analysis/memory/series.h"
#include "client/profctl/analysis/memory/summary.h"
#include "client/profctl/analysis/totals/totals.h"
#include "client/profctl/verbs/report/metric_data.sql.h"
#include "client/profctl/verbs/report/stacks.h"

/* Of each metric. */
enum { MOST_STACKS = 5000, MOST_FUNCTIONS = 1000, MOST_EDGES = 2000, MOST_LINES = 1000 };
enum { ROOM_WHEN_ALONE = 5 /* times as many */ };
enum { MOST_POINTS = 600, MOST_PROCESSES = 50 };

static const char *over(const char *sql, const ChosenMetric *metric, MetricRows kind) {
    return sql_fill(sql, "rows", metric_rows(metric, kind), "growth", metric->growth_id ? "self_growth" : "NULL");
}

/* Peaks of several processes do not add up, so they have no whole and no modules. */
static void add_modules(json_t *described, Database *database, const ChosenMetric *metric) {
    Question question = {.database = database, .run = metric->run, .metric = *metric};
    g_auto(RunTotals) modules = {0};
    bool adds_up = totals_open(&modules, &question, TOTALS_OF_MODULES, NULL);
    json_object_set_new(described, "whole", json_integer(modules.whole));
    json_object_set_new(described, "modules",
                        adds_up
                            ? rows_of(database, question_ask(&question, sql_fill(sql_modules, "rows", modules.rows)))
                            : json_array());
}

static json_t *describe_metric(Database *database, const ChosenMetric *metric, int64_t room) {
    g_autoptr(GString) note = g_string_new(NULL);
    metric_describe(metric, note);
    json_t *described = json_pack("{so so so}", "name", page_text(metric->name), "unit", page_text(metric->unit),
                                  "note", page_text(note->str + MIN(note->len, 2)));
    g_autoptr(StackTree) tree = stack_tree_read_metric(database, metric->run, metric);
    stacks_add(described, database, tree, true, (size_t)room * MOST_STACKS);
    SqlValue most_functions = rows_most(room * MOST_FUNCTIONS);
    database_run(database, over(sql_choose_functions, metric, METRIC_OF_FUNCTIONS), most_functions);
    json_object_set_new(described, "functions",
                        rows_query(database, over(sql_functions, metric, METRIC_OF_FUNCTIONS), most_functions));
    json_object_set_new(described, "function_count",
                        json_integer(database_integer(database, over(sql_count, metric, METRIC_OF_FUNCTIONS))));
    add_modules(described, database, metric);
    json_object_set_new(described, "edges",
                        rows_query(database, over(sql_edges, metric, METRIC_OF_EDGES), rows_most(room * MOST_EDGES)));
    json_object_set_new(described, "lines",
                        rows_query(database, over(sql_lines, metric, METRIC_OF_LINES), rows_most(room * MOST_LINES)));
    return described;
}

static json_t *if_known(int64_t figure) { return figure == MEMORY_UNKNOWN ? json_null() : json_integer(figure); }

static json_t *list_points(Database *database, int64_t run) {
    Window window;
    g_autoptr(GArray) runs = series_runs_of(database, run, &window);
    g_autoptr(GArray) points = runs ? series_read(database, runs, window) : NULL;
    json_t *list = json_array();
    if (!points)
        return list;
    series_thin(points, MOST_POINTS);
    int64_t start_ns = database_integer(database, sql_start, sql_named(":run", SQL_INT(run)));
    for (guint i = 0; i < points->len; i++) {
        const MemoryPoint *point = &g_array_index(points, MemoryPoint, i);
        json_array_append_new(list, json_pack("{sI so so so}", "end_ns", (json_int_t)(point->time.until_ns - start_ns),
                                              "rss", if_known(point->rss_bytes), "most_rss",
                                              if_known(point->most_rss_bytes), "live", if_known(point->live_bytes)));
    }
    return list;
}

static json_t *remark_on_ended(Database *database, int64_t run) {
    g_autoptr(GArray) runs = series_runs_of(database, run, &(Window){0});
    return page_text(runs ? memory_remark_on_ended(database, runs) : NULL);
}

static void add_memory(json_t *data, Database *database, int64_t run) {
    g_autoptr(GArray) lines = memory_summarize(database, run);
    if (!lines->len)
        return;
    json_t *summary = json_array();
    for (guint i = 0; i < lines->len; i++)
        json_array_append_new(summary, json_pack("[ss]", g_array_index(lines, MemoryLine, i).label,
                                                 g_array_index(lines, MemoryLine, i).text));
    json_t *processes = rows_query(database, sql_fill(sql_processes, "rss_peak", RSS_PEAK_COLUMNS),
                                   sql_named(":run", SQL_INT(run)), rows_most(MOST_PROCESSES));
    json_object_set_new(data, "memory",
                        json_pack("{so so so so}", "summary", summary, "points", list_points(database, run),
                                  "processes", processes, "on_ended", remark_on_ended(database, run)));
}

void metric_data_add(json_t *data, Database *database, int64_t run) {
    g_autoptr(GArray) metrics = metric_list(database, run);
    json_t *list = json_array();
    for (const ChosenMetric *metric = (const ChosenMetric *)metrics->data; metric->name; metric++)
        if (metric->amount || metric->growth)
            json_array_append_new(list, describe_metric(database, metric, metrics->len > 1 ? 1 : ROOM_WHEN_ALONE));
    json_object_set_new(data, "metrics", list);
    add_memory(data, database, run);
}
