#include "client/profctl/analysis/memory/allocators.h"

#include "client/profctl/analysis/memory/allocators.sql.h"

static const struct {
    const char *name;
    Sort sort;
} measures[HEAP_MEASURES] = {
    {"allocations", SORT_ALLOCATIONS}, {"allocated_bytes", SORT_ALLOCATED}, {"peak_bytes", SORT_PEAK},
    {"live_bytes", SORT_LIVE},         {"live_allocations", SORT_DEFAULT},  {"short_lived_allocations", SORT_DEFAULT},
};

/* The columns by which the metrics' rows are joined. */
static const char *const keys[] = {[METRIC_OF_FUNCTIONS] = "function_id, function, module, file, line",
                                   [METRIC_OF_STACKS] = "stack_id, function_id",
                                   [METRIC_OF_LINES] = "file, line, function, function_id"};

const char *allocators_measure_name(HeapMeasure measure) { return measures[measure].name; }

static const char *part_of(const ChosenMetric *metric, MetricRows kind, HeapMeasure measure) {
    return sql_fill(sql_part, "keys", keys[kind], "index", sql_format("%d", measure), "rows", metric_rows(metric, kind),
                    "growth", metric->growth_id && measure == HEAP_LIVE ? "self_growth" : "0");
}

static const char *columns_of(const ChosenMetric *metrics, const char *figure, const char *suffix) {
    g_autoptr(GString) columns = g_string_new(NULL);
    for (HeapMeasure i = 0; i < HEAP_MEASURES; i++)
        g_string_append(columns,
                        sql_fill(sql_column, "figure", figure, "index", sql_format("%d", i), "zero",
                                 metrics[i].name ? "0" : "NULL", "name", sql_format("%s%s", measures[i].name, suffix)));
    return g_intern_string(columns->str);
}

static void join_metrics(const Question *question, MetricRows kind, const ChosenMetric *metrics) {
    g_autoptr(GString) parts = g_string_new(NULL);
    for (HeapMeasure i = 0; i < HEAP_MEASURES; i++)
        if (metrics[i].name)
            g_string_append_printf(parts, "%s%s", parts->len ? "UNION ALL " : "", part_of(&metrics[i], kind, i));
    if (!parts->len) /* nothing was allocated, or no sample has seen it */
        g_string_append(parts, part_of(&(ChosenMetric){0}, kind, 0));
    const char *is_named = question_functions(question, "function_id");
    if (kind == METRIC_OF_STACKS && question->functions)
        is_named = sql_fill(sql_is_beneath, "is_named", is_named);
    database_run_script(question->database, sql_drop_table);
    question_count(question, sql_fill(sql_make_table, "keys", keys[kind], "parts", parts->str, "amounts",
                                      columns_of(metrics, "self_amount", ""), "errors",
                                      columns_of(metrics, "self_error", "_error"), "zero_growth",
                                      question->has_window ? "0" : "NULL", "is_named", is_named, "is_matched",
                                      filter_functions(&question->filter, "function_id")));
}

/* The measure that ranks the rows. Growth goes by the live bytes. */
static HeapMeasure ranking_measure(const Question *question, const ChosenMetric *metrics) {
    Sort sort = question->sort == SORT_GROWTH ? SORT_LIVE : question->sort;
    if (sort == SORT_DEFAULT) /* an import may have only one of these */
        sort = metrics[HEAP_ALLOCATED].name ? SORT_ALLOCATED : metrics[HEAP_LIVE].name ? SORT_LIVE : SORT_ALLOCATIONS;
    HeapMeasure index = 0;
    while (measures[index].sort != sort)
        index++;
    return index;
}

static bool check_sort(const Question *question, const ChosenMetric *metrics, HeapMeasure ranking, GError **error) {
    if (question->sort == SORT_GROWTH && !question->has_window)
        return fail_usage(error,
                          "--sort growth needs a time window, such as --since -1m; over a whole run it is --sort live");
    bool has_any = metrics[HEAP_ALLOCATIONS].name || metrics[HEAP_ALLOCATED].name || metrics[HEAP_LIVE].name;
    return metrics[ranking].name || !has_any ||
           metric_choose(question->database, question->run, measures[ranking].name, &(ChosenMetric){0}, error);
}

bool allocators_find(Allocators *allocators, const Question *question, MetricRows kind, GError **error) {
    ChosenMetric *metrics = allocators->metrics;
    for (HeapMeasure i = 0; i < HEAP_MEASURES; i++)
        metrics[i] = metric_find(question->database, question->run, measures[i].name);
    allocators->ranking = ranking_measure(question, metrics);
    if (!check_sort(question, metrics, allocators->ranking, error))
        return false;
    join_metrics(question, kind, metrics);
    allocators->source = "temp.allocators";
    allocators->rows =
        sql_fill(sql_ranked, "text", kind == METRIC_OF_STACKS ? sql_stack_text : "", "keys", keys[kind], "key",
                 question->sort == SORT_GROWTH ? "growth_bytes" : measures[allocators->ranking].name);
    return true;
}

const char *allocators_by_size(const Question *question) {
    return sql_fill(sql_sizes, "is_matched", filter_functions(&question->filter, "function_id"), "is_named",
                    question_functions(question, "function_id"));
}

const char *allocators_by_process(void) { return sql_processes; }
