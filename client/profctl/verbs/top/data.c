#include "client/profctl/verbs/top/data.h"

#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/times.h"

#include <glib/gstdio.h>

enum {
    LISTED_RUNS = 200,
    PATIENCE_MS = 200,            /* keys wait meanwhile */
    SHORTEST_SPAN_NS = 500000000, /* a commit for a process that ended leaves out the others, so rates need longer */
};

struct Rows {
    GPtrArray *all;
    GHashTable *by_key;
    GStringChunk *names;
    int64_t read_at_ns; /* the run's duration then, or -1 */
};

static Rows *rows_new(void) {
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL), g_string_chunk_new(4096), -1};
    return rows;
}

static void rows_free(Rows *rows) {
    if (!rows)
        return;
    g_ptr_array_unref(rows->all);
    g_hash_table_unref(rows->by_key);
    g_string_chunk_free(rows->names);
    g_free(rows);
}

static void *key_of(int64_t function_id, RowKind kind) { return GSIZE_TO_POINTER((gsize)function_id * 4 + kind); }

Row *data_function(const Data *data, int64_t function_id) {
    return g_hash_table_lookup(data->function_rows->by_key, key_of(function_id, ROW_FUNCTION));
}

const RunSummary *data_run(const Data *data, int64_t run_id) {
    for (guint i = 0; i < data->runs->len; i++)
        if (g_array_index(data->runs, RunSummary, i).id == run_id)
            return &g_array_index(data->runs, RunSummary, i);
    return NULL;
}

const RunSummary *data_watched_run(const Data *data, const char *label) {
    for (guint i = 0; i < data->runs->len; i++) {
        const RunSummary *run = &g_array_index(data->runs, RunSummary, i);
        if (run->is_watched && !g_strcmp0(run->label, label))
            return run;
    }
    return NULL;
}

static void forget_relatives(Data *data) {
    rows_free(data->relative_rows);
    data->relative_rows = rows_new();
    data->relatives = data->relative_rows->all;
}

static void forget_run(Data *data) {
    rows_free(data->function_rows);
    data->function_rows = rows_new();
    data->functions = data->function_rows->all;
    data->run_id = data->span_ns = data->silent_us = data->details.function_id = 0;
    data->time_rate = data->overhead_rate = 0;
    data->has_final_totals = false;
    data->metric = (ChosenMetric){0};
    g_string_truncate(data->gaps, 0);
    forget_relatives(data);
}

static void clear_run(void *run) {
    g_free(((RunSummary *)run)->label);
    g_free(((RunSummary *)run)->command);
}

Data *data_new(const char *path, Database *database) {
    Data *data = g_new(Data, 1);
    *data = (Data){.runs = g_array_new(FALSE, FALSE, sizeof(RunSummary)),
                   .services = g_array_new(FALSE, FALSE, sizeof(Service)),
                   .path = g_strdup(path),
                   .database = database,
                   .gaps = g_string_new(NULL)};
    g_array_set_clear_func(data->runs, clear_run);
    forget_run(data);
    return data;
}

void data_free(Data *data) {
    if (!data)
        return;
    database_close(data->database);
    rows_free(data->function_rows);
    rows_free(data->relative_rows);
    g_array_unref(data->runs);
    g_array_unref(data->services);
    g_free(data->details.place);
    g_string_free(data->gaps, TRUE);
    g_free(data->problem);
    g_free(data->path);
    g_free(data);
}

static const char *text_at(sqlite3_stmt *query, int column) { return (const char *)sqlite3_column_text(query, column); }

static void read_runs(Data *data, int64_t run_to_list) {
    sqlite3_stmt *query = database_query(
        data->database,
        "SELECT id, (SELECT visible_pid FROM processes WHERE state = 'running' AND run_id = r.id"
        "            AND (is_root OR region != r.uuid) ORDER BY id LIMIT 1)," /* which leaves out the recorder */
        " r.duration_ns, r.overhead_ns, r.pruned_until_ns, (started_at_ns + r.duration_ns) / 1000,"
        " coalesce(r.exit_status, -1), NOT has_ended, r.is_timed, r.sample_event IS NOT NULL, runs.incomplete,"
        " r.was_paused, r.label, r.command, r.is_watched AND r.label NOTNULL,"
        " iif(has_ended, 0, (SELECT sum(rss_bytes) FROM process_rss WHERE run_id = r.id AND end_ns IS NULL)),"
        " coalesce(runs.peak_rss_bytes, runs.seen_peak_rss_bytes), runs.peak_rss_bytes IS NULL"
        " FROM run_records AS r JOIN runs USING (id) WHERE id IN"
        " (SELECT run_id FROM processes WHERE state = 'running' UNION SELECT ?"
        "  UNION SELECT * FROM (SELECT id FROM run_records ORDER BY id DESC LIMIT ?)) ORDER BY has_ended, id DESC",
        SQL_INT(run_to_list), SQL_INT(LISTED_RUNS));
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(RunSummary));
    g_array_set_clear_func(runs, clear_run);
    guint running_count = 0;
    while (database_next_row(data->database, query)) {
        RunSummary run = {.id = sqlite3_column_int64(query, 0),
                          .pid = sqlite3_column_int64(query, 1),
                          .duration_ns = sqlite3_column_int64(query, 2),
                          .overhead_ns = sqlite3_column_int64(query, 3),
                          .pruned_until_ns = sqlite3_column_int64(query, 4),
                          .age_us = g_get_real_time() - sqlite3_column_int64(query, 5),
                          .exit_status = sqlite3_column_int(query, 6),
                          .is_running = sqlite3_column_int(query, 7),
                          .is_timed = sqlite3_column_int(query, 8),
                          .is_sampled = sqlite3_column_int(query, 9),
                          .is_incomplete = sqlite3_column_int(query, 10),
                          .was_paused = sqlite3_column_int(query, 11),
                          .is_watched = sqlite3_column_int(query, 14),
                          .rss_bytes = sqlite3_column_int64(query, 15),
                          .peak_rss_bytes = sqlite3_column_int64(query, 16),
                          .is_peak_least = sqlite3_column_int(query, 17),
                          .label = g_strdup(text_at(query, 12)),
                          .command = g_strdup(text_at(query, 13))};
        g_array_append_val(runs, run);
        running_count += run.is_running;
    }
    if (database_has_failed(data->database))
        return; /* the old list serves until the trouble has passed */
    g_array_unref(data->runs);
    data->runs = g_steal_pointer(&runs);
    data->running_count = running_count;
}

static void open_database(Data *data) {
    GStatBuf status;
    if (g_stat(data->path, &status) != 0 || status.st_size == 0)
        return; /* nothing has been recorded yet */
    g_autoptr(GError) error = NULL;
    if (!(data->database = database_open_for_reading(data->path, &error)))
        data->problem = g_strdup(error->message);
}

bool data_begin(Data *data, int64_t run_to_list) {
    g_clear_pointer(&data->problem, g_free);
    bool has_moved = data->database && database_has_moved(data->database);
    if (has_moved) {
        g_clear_pointer(&data->database, database_close);
        g_array_set_size(data->runs, 0);
        g_array_set_size(data->services, 0);
        data->running_count = 0;
        forget_run(data);
    }
    if (data->database && database_is_outdated(data->database))
        g_clear_pointer(&data->database, database_close);
    if (!data->database)
        open_database(data);
    if (data->database) {
        database_set_patience(data->database, PATIENCE_MS);
        database_run(data->database, "BEGIN");
        read_runs(data, run_to_list);
        services_read(data->services, data->database);
    }
    return !has_moved;
}

void data_end(Data *data) {
    g_autoptr(GError) error = NULL;
    data->details.function_id = 0;
    if (!data->database || database_commit(data->database, &error))
        return;
    data->problem = g_strdup(error->message);
    forget_run(data); /* it may be half read */
}

/* Adds the change to the rate, which a reading first sets to 0. */
static void set_figure(Row *row, int figure, double total, double seconds) {
    bool was_known = !isnan(row->totals[figure]);
    double added = seconds > 0 ? (total - (was_known ? row->totals[figure] : 0)) / seconds : 0;
    row->rates[figure] = isnan(total) ? NAN : (was_known ? row->rates[figure] : 0) + added;
    row->totals[figure] = total;
}

/* The query's columns are the id, the kind, the name, two flags for estimates, and the figures. */
static void read_rows(Data *data, Rows *rows, sqlite3_stmt *query, const RunSummary *run) {
    double seconds = rows->read_at_ns < 0 ? 0 : (double)(run->duration_ns - rows->read_at_ns) / 1e9;
    for (guint i = 0; i < rows->all->len; i++) {
        Row *row = rows->all->pdata[i];
        row->rates_are_estimated = false;
        for (int figure = 0; figure < FIGURE_COUNT; figure++)
            row->rates[figure] = isnan(row->totals[figure]) ? NAN : 0;
        /* A metric is read whole, and has no row for a function that holds nothing any more. */
        for (int figure = FIGURE_TOTAL; data->metric.name && figure <= FIGURE_SELF; figure++)
            if (!isnan(row->totals[figure]))
                set_figure(row, figure, 0, seconds);
    }
    while (database_next_row(data->database, query)) {
        Row blank = {.function_id = sqlite3_column_int64(query, 0), .kind = sqlite3_column_int(query, 1)};
        Row *row = g_hash_table_lookup(rows->by_key, key_of(blank.function_id, blank.kind));
        if (!row) {
            row = g_memdup2(&blank, sizeof blank);
            row->name = g_string_chunk_insert(rows->names, text_at(query, 2) ? text_at(query, 2) : "");
            g_ptr_array_add(rows->all, row);
            g_hash_table_insert(rows->by_key, key_of(row->function_id, row->kind), row);
        }
        row->is_estimated = sqlite3_column_int(query, 3);
        row->self_is_estimated = sqlite3_column_int(query, 4);
        for (int figure = 0; figure < FIGURE_COUNT; figure++) {
            bool is_known = run->is_timed || data->metric.name || figure == FIGURE_CALLS;
            set_figure(row, figure, is_known ? data_number_at(query, 5 + figure) : NAN, seconds);
            if (!data->metric.name && row->rates[figure] < 0) /* samples may move time from one function to another */
                row->rates[figure] = 0;
        }
    }
    rows->read_at_ns = run->duration_ns;
}

static double sum_of_self(const Data *data, bool of_rates) {
    double sum = 0;
    for (guint i = 0; i < data->functions->len; i++) {
        const Row *row = data->functions->pdata[i];
        double self = (of_rates ? row->rates : row->totals)[FIGURE_SELF];
        sum += self > 0 ? self : 0;
    }
    return sum;
}

#define WAITS "coalesce(blocked_self_ns, wait_self_ns), preempted_self_ns"

/* The first reading has none before it, so its rates are those of the latest stored intervals. */
static void read_first_rates(Data *data, const RunSummary *run) {
    SqlValue id = SQL_INT(run->id), since = SQL_INT(run->duration_ns - SHORTEST_SPAN_NS);
    data->span_ns =
        database_integer(data->database, "SELECT ?3 - min(start_ns) FROM intervals WHERE run_id = ?1 AND end_ns > ?2",
                         id, since, SQL_INT(run->duration_ns));
    if (data->span_ns <= 0)
        return;
    sqlite3_stmt *query = database_query(data->database,
                                         "SELECT function_id, total_ns, self_ns, " WAITS ", calls "
                                         "FROM function_intervals WHERE run_id = ? AND end_ns > ?",
                                         id, since);
    while (database_next_row(data->database, query)) {
        Row *row = data_function(data, sqlite3_column_int64(query, 0));
        for (int figure = 0; row && figure < FIGURE_COUNT; figure++)
            row->rates[figure] += MAX(sqlite3_column_double(query, 1 + figure), 0) * 1e9 / (double)data->span_ns;
    }
    double self_ns = sum_of_self(data, false); /* intervals have no overhead, so take the whole run's proportion */
    data->overhead_rate = self_ns > 0 ? (double)run->overhead_ns * sum_of_self(data, true) / self_ns : 0;
}

#define FUNCTIONS                                                                                       \
    "SELECT function_id, ?3, function, estimated, self_estimated, total_ns, self_ns, " WAITS ", calls " \
    "FROM function_stats WHERE "

static void read_metric(Data *data, const RunSummary *run) {
    Rows *rows = data->function_rows;
    bool is_first = rows->read_at_ns < 0;
    caveats_add_gaps(data->database, run->id, g_string_truncate(data->gaps, 0));
    data->span_ns = is_first ? 0 : run->duration_ns - rows->read_at_ns;
    const char *sql =
        sql_format("SELECT function_id, ?, function, total_error > 0, self_error > 0, total_amount, self_amount,"
                   " NULL, NULL, NULL FROM %s",
                   metric_rows(&data->metric, METRIC_OF_FUNCTIONS));
    read_rows(data, rows, database_query(data->database, sql, SQL_INT(ROW_FUNCTION)), run);
    data->news_at_us = g_get_monotonic_time() - (is_first ? MAX(run->age_us, 0) : 0);
    data->has_final_totals = !run->is_running;
}

static void read_functions(Data *data, const RunSummary *run) {
    Rows *rows = data->function_rows;
    bool is_first = rows->read_at_ns < 0;
    /* The intervals tell which functions have changed, unless the size cap has been at them. */
    const char *sql = is_first || run->pruned_until_ns != data->pruned_until_ns ? FUNCTIONS "run_id = ?1"
                                                                                : FUNCTIONS
                          "function_id IN (SELECT function_id FROM function_intervals"
                          " WHERE run_id = ?1 AND end_ns >= ?2)";
    if (!rows->all->len) /* it takes a look at every function, and the first ones tell */
        data->is_split = !database_integer(data->database, "SELECT " HAS_UNSPLIT_WAITING("?"), SQL_INT(run->id));
    caveats_add_gaps(data->database, run->id, g_string_truncate(data->gaps, 0));
    data->span_ns = is_first ? 0 : run->duration_ns - rows->read_at_ns;
    read_rows(
        data, rows,
        database_query(data->database, sql, SQL_INT(run->id), SQL_INT(data->intervals_until_ns), SQL_INT(ROW_FUNCTION)),
        run);
    if (is_first && run->is_running)
        read_first_rates(data, run);
    else if (data->span_ns > 0)
        data->overhead_rate = (double)MAX(run->overhead_ns - data->overhead_ns, 0) * 1e9 / (double)data->span_ns;
    data->time_rate = sum_of_self(data, true) + data->overhead_rate;
    for (guint i = 0; i < rows->all->len; i++) { /* estimates need not add up, but no share may pass 100% */
        double total = ((Row *)rows->all->pdata[i])->rates[FIGURE_TOTAL];
        data->time_rate = total > data->time_rate ? total : data->time_rate;
    }
    data->intervals_until_ns =
        database_integer(data->database, "SELECT end_ns FROM intervals WHERE run_id = ? ORDER BY start_ns DESC LIMIT 1",
                         SQL_INT(run->id));
    data->news_at_us = g_get_monotonic_time() - (is_first ? MAX(run->age_us, 0) : 0);
    data->overhead_ns = run->overhead_ns;
    data->pruned_until_ns = run->pruned_until_ns;
    data->has_final_totals = !run->is_running;
}

/* Until there is a second reading, a callee's rates are split among its callers as its totals are. */
static void estimate_rates(const Data *data, Row *row) {
    const Row *callee = data_function(data, row->kind == ROW_CALLEE ? row->function_id : data->focus_id);
    for (int figure = 0; callee && figure < FIGURE_COUNT; figure++)
        if (callee->totals[figure] > 0)
            row->rates[figure] = callee->rates[figure] * row->totals[figure] / callee->totals[figure];
    row->rates_are_estimated = !callee || callee->totals[FIGURE_CALLS] != row->totals[FIGURE_CALLS];
}

#define EDGE_SUMS \
    " max(estimated), 0, sum(total_ns), NULL, NULL, NULL, sum(calls) FROM call_edges WHERE run_id = ?1 AND "

static void read_relatives_of_metric(Data *data, const RunSummary *run) {
#define AMOUNT_SUMS " max(total_error) > 0, 0, sum(total_amount), NULL, NULL, NULL, NULL FROM %s WHERE "
    const char *edges = metric_rows(&data->metric, METRIC_OF_EDGES);
    const char *sql = sql_format(
        "SELECT caller_id, ?2, caller," AMOUNT_SUMS "callee_id = ?1 AND caller IS NOT NULL GROUP BY caller_id"
        " UNION ALL SELECT callee_id, ?3, callee," AMOUNT_SUMS "caller_id = ?1 GROUP BY callee_id",
        edges, edges);
    bool is_first = data->relative_rows->read_at_ns < 0;
    read_rows(data, data->relative_rows,
              database_query(data->database, sql, SQL_INT(data->focus_id), SQL_INT(ROW_CALLER), SQL_INT(ROW_CALLEE)),
              run);
    for (guint i = 0; is_first && i < data->relatives->len; i++)
        ((Row *)data->relatives->pdata[i])->rates[FIGURE_TOTAL] = NAN;
}

static void read_relatives(Data *data, const RunSummary *run) {
    bool is_first = data->relative_rows->read_at_ns < 0;
    sqlite3_stmt *query = database_query(
        data->database,
        "SELECT caller_id, ?3, caller," EDGE_SUMS "callee_id = ?2 AND caller IS NOT NULL GROUP BY caller_id UNION ALL "
        "SELECT callee_id, ?4, callee," EDGE_SUMS "edge_id IN"
        " (SELECT id FROM edges WHERE run_id = ?1 AND caller_id = ?2) GROUP BY callee_id", /* for its index */
        SQL_INT(run->id), SQL_INT(data->focus_id), SQL_INT(ROW_CALLER), SQL_INT(ROW_CALLEE));
    read_rows(data, data->relative_rows, query, run);
    for (guint i = 0; is_first && i < data->relatives->len; i++)
        estimate_rates(data, data->relatives->pdata[i]);
}

static bool is_due(const Rows *rows, const RunSummary *run) {
    return rows->read_at_ns < 0 || run->duration_ns - rows->read_at_ns >= SHORTEST_SPAN_NS;
}

void data_read_run(Data *data, int64_t run_id, int64_t focus_id) {
    const RunSummary *run = data_run(data, run_id);
    ChosenMetric metric = {0};
    if (run && data->database)
        metric = data->wanted_metric ? metric_find(data->database, run_id, data->wanted_metric)
                                     : metric_default(data->database, run_id);
    if (!run || run_id != data->run_id || metric.id != data->metric.id)
        forget_run(data);
    data->metric = metric;
    if (focus_id != data->focus_id)
        forget_relatives(data);
    data->focus_id = focus_id;
    if (!run)
        return;
    data->run_id = run_id;
    bool has_just_ended = !run->is_running && !data->has_final_totals;
    if (has_just_ended || is_due(data->function_rows, run))
        (metric.name ? read_metric : read_functions)(data, run);
    if (focus_id && (has_just_ended || is_due(data->relative_rows, run)))
        (metric.name ? read_relatives_of_metric : read_relatives)(data, run);
    data->silent_us = g_get_monotonic_time() - data->news_at_us;
}

void data_choose_next_metric(Data *data) {
    if (!data->database)
        return;
    g_autoptr(GArray) all = metric_list(data->database, data->run_id);
    const ChosenMetric *next = (const ChosenMetric *)all->data;
    while (data->metric.name && next->name && next++->id != data->metric.id) {
    }
    data->wanted_metric = next->name;
    database_check(data->database, NULL); /* trouble that lasts is reported by the next refresh */
}

int64_t data_same_function(Data *data, int64_t function_id, int64_t run_id) {
    return database_integer(
        data->database,
        "SELECT n.id FROM functions AS o, functions AS n WHERE o.id = ? AND n.run_id = ? AND n.name = o.name"
        " AND n.file IS o.file AND (SELECT name FROM modules WHERE id = n.module_id)"
        " IS (SELECT name FROM modules WHERE id = o.module_id)",
        SQL_INT(function_id), SQL_INT(run_id));
}

bool data_has_functions(Data *data, int64_t run_id) {
    return database_integer(data->database, "SELECT 1 FROM function_stats WHERE run_id = ? LIMIT 1", SQL_INT(run_id));
}

void data_read_details(Data *data, int64_t function_id) {
    Details *details = &data->details;
    if (function_id == details->function_id || !data->database)
        return;
    g_free(details->place);
    *details = (Details){.function_id = function_id, .p50_ns = NAN, .p99_ns = NAN, .max_ns = NAN};
    sqlite3_stmt *query = database_query(
        data->database,
        "SELECT trim(coalesce(m.name, '') || coalesce('  ' || s.file || coalesce(':' || s.line, ''), '')),"
        " l.p50_ns, l.p99_ns, s.max_ns, s.estimated FROM functions AS s LEFT JOIN modules AS m ON m.id = s.module_id"
        " LEFT JOIN (SELECT p50_ns, p99_ns FROM function_latency WHERE function_id = ?1) AS l WHERE s.id = ?1",
        SQL_INT(function_id));
    while (database_next_row(data->database, query))
        *details = (Details){function_id,
                             g_strdup(text_at(query, 0)),
                             data_number_at(query, 1),
                             data_number_at(query, 2),
                             data_number_at(query, 3),
                             sqlite3_column_int(query, 4)};
    database_check(data->database, NULL); /* trouble that lasts is reported by the next refresh */
}
