#include "client/profctl/verbs/report/metric_data.h"

#include "client/profctl/analysis/memory/series.h"
#include "client/profctl/analysis/memory/summary.h"
#include "client/profctl/verbs/report/stacks.h"

/* Of each metric. */
enum { MOST_STACKS = 5000, MOST_FUNCTIONS = 1000, MOST_EDGES = 2000, MOST_LINES = 1000 };
enum { ROOM_WHEN_ALONE = 5 /* times as many */ };
enum { MOST_POINTS = 600, MOST_PROCESSES = 50 };

static json_t *list_functions(Database *database, const ChosenMetric *metric, int room) {
    const char *chosen = sql_format("(SELECT * FROM %s ORDER BY self_amount DESC, total_amount DESC LIMIT %d)",
                                    metric_rows(metric, METRIC_OF_FUNCTIONS), room * MOST_FUNCTIONS);
    database_run(database, sql_format("INSERT OR IGNORE INTO shown_functions (id) SELECT function_id FROM %s UNION"
                                      " SELECT function_id FROM shown_stacks WHERE function_id NOT NULL",
                                      chosen));
    return rows_query(database,
                      sql_format("SELECT function_id AS id, self_amount AS self, total_amount AS total, self_error,"
                                 " total_error, %s AS growth FROM %s",
                                 metric->growth_id ? "self_growth" : "NULL", chosen));
}

static json_t *describe_metric(Database *database, const ChosenMetric *metric, int room) {
    g_autoptr(GString) note = g_string_new(NULL);
    metric_describe(metric, note);
    json_t *pruning = stacks_pruning_note(stacks_choose(database, metric->run, metric, (int64_t)room * MOST_STACKS));
    json_t *stacks = rows_query(
        database, "SELECT id, parent, function_id, self_ns AS self, estimated FROM shown_stacks ORDER BY place");
    json_t *functions = list_functions(database, metric, room);
    json_t *edges = rows_query(
        database,
        sql_format("SELECT caller_id, callee_id, replace(file, rtrim(file, replace(file, '/', '')), '') AS file, line,"
                   " total_amount AS total, total_error FROM %s WHERE total_amount ORDER BY 5 DESC LIMIT %d",
                   metric_rows(metric, METRIC_OF_EDGES), room * MOST_EDGES));
    json_t *lines = rows_query(
        database,
        sql_format("SELECT function_id, line, self_amount AS self, self_error FROM %s ORDER BY 3 DESC LIMIT %d",
                   metric_rows(metric, METRIC_OF_LINES), room * MOST_LINES));
    json_int_t function_count =
        database_integer(database, sql_format("SELECT count(*) FROM %s", metric_rows(metric, METRIC_OF_FUNCTIONS)));
    return json_pack("{so so so so so so so so sI}", "name", page_text(metric->name), "unit", page_text(metric->unit),
                     "note", page_text(note->str + MIN(note->len, 2)), "pruning", pruning, "stacks", stacks,
                     "functions", functions, "edges", edges, "lines", lines, "function_count", function_count);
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
    int64_t start_ns = database_integer(database, "SELECT started_at_ns FROM run_records WHERE id = ?", SQL_INT(run));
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
    json_t *processes = rows_query(database,
                                   "SELECT pid, name, iif(end_ns IS NULL, rss_bytes, NULL) AS rss," RSS_PEAK_COLUMNS
                                   " FROM process_rss WHERE run_id = ? ORDER BY peak_rss DESC LIMIT ?",
                                   SQL_INT(run), SQL_INT(MOST_PROCESSES));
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
