/* The subjects that say who allocated, and how much memory each process had. */
#include "client/profctl/analysis/memory/summary.h"
#include "client/profctl/verbs/common/memory.sql.h"
#include "client/profctl/verbs/common/subjects.h"

#define ADVICE "to see who allocates, record with 'profctl record --heap', or run a linked program with PROFD_HEAP=1"

enum { ALLOCATIONS, ALLOCATED, PEAK, LIVE, LIVE_ALLOCATIONS, SHORT_LIVED, MEASURES };

/* Each is a metric, and a column of the rows. */
static const struct {
    const char *name, *heading;
    CellKind kind;
    Sort sort;
} measures[MEASURES] = {
    {"allocations", "Allocations", CELL_NUMBER, SORT_ALLOCATIONS},
    {"allocated_bytes", "Allocated", CELL_BYTES, SORT_ALLOCATED},
    {"peak_bytes", "At peak", CELL_BYTES, SORT_PEAK},
    {"live_bytes", "Live", CELL_BYTES, SORT_LIVE},
    {"live_allocations", NULL, CELL_NUMBER, SORT_DEFAULT},
    {"short_lived_allocations", "Short-lived", CELL_NUMBER, SORT_DEFAULT},
};

typedef struct {
    MetricRows kind;
    const char *noun, *heading;
    const char *keys;  /* of the reader's rows, by which the metrics are joined */
    const char *names; /* the columns that the rows begin with */
    const char *title;
} Grouping;

static void print_summary(const Question *question) {
    g_autoptr(GArray) lines = memory_summarize(question->database, question->run);
    for (guint i = 0; i < lines->len && question->format == FORMAT_TABLE; i++)
        fprintf(question->output, "%-8s%s\n%s", g_array_index(lines, MemoryLine, i).label,
                g_array_index(lines, MemoryLine, i).text, i + 1 < lines->len ? "" : "\n");
}

static bool needs_heap(const Question *question, GError **error) {
    return memory_has_heap(question->database, question->run) ||
           (database_check(question->database, error) &&
            fail(error, "%s has no allocations; %s", run_name(question->database, question->run),
                 run_advice(question->database, question->run, ADVICE)));
}

static bool needs_whole_run(const Question *question, const char *noun, GError **error) {
    return !question->has_window ||
           fail_usage(error, "%s are stored for a whole run, and not by time; drop --since and --until", noun);
}

static const char *condition_of(const Question *question, const Grouping *grouping) {
    const char *chosen = filter_functions(&question->filter, "function_id");
    if (grouping->kind != METRIC_OF_STACKS || !question->functions)
        return sql_format("%s AND %s", chosen, question_functions(question, "function_id"));
    return sql_format(
        "%s AND stack_id IN (WITH RECURSIVE beneath(id) AS (SELECT id FROM stacks WHERE run_id = :run AND %s"
        " UNION SELECT s.id FROM beneath JOIN stacks AS s ON s.run_id = :run AND s.parent_id = beneath.id)"
        " SELECT id FROM beneath)",
        chosen, question_functions(question, "function_id"));
}

/* One row for each function, stack or line, with a column for each measure and one for its error. */
static const char *join_metrics(const Question *question, const Grouping *grouping, const ChosenMetric *metrics) {
    g_autoptr(GString) parts = g_string_new(NULL);
    g_autoptr(GString) amounts = g_string_new(NULL);
    g_autoptr(GString) errors = g_string_new(NULL);
    for (size_t i = 0; i < MEASURES; i++) {
        const char *name = measures[i].name, *unknown = metrics[i].name ? "" : " + NULL";
        g_string_append_printf(amounts, ", sum(self_amount * (measure = %zu))%s AS %s", i, unknown, name);
        g_string_append_printf(errors, ", sum(self_error * (measure = %zu))%s AS %s_error", i, unknown, name);
        bool has_growth = metrics[i].growth_id && i == LIVE;
        if (metrics[i].name)
            g_string_append_printf(parts, "%sSELECT %s, %zu AS measure, self_amount, self_error, %s AS growth FROM %s",
                                   parts->len ? " UNION ALL " : "", grouping->keys, i, has_growth ? "self_growth" : "0",
                                   metric_rows(&metrics[i], grouping->kind));
    }
    if (!parts->len) /* nothing was allocated, or no sample has seen it */
        g_string_printf(parts, "SELECT %s, 0 AS measure, self_amount, self_error, 0 AS growth FROM %s", grouping->keys,
                        metric_rows(&(ChosenMetric){0}, grouping->kind));
    return sql_format("(SELECT %s%s, sum(growth)%s AS growth_bytes, max(self_error > 0) AS estimated%s FROM (%s)"
                      " WHERE (self_amount OR growth) AND %s GROUP BY %s)",
                      grouping->keys, amounts->str, question->has_window ? "" : " + NULL", errors->str, parts->str,
                      condition_of(question, grouping), grouping->keys);
}

/* The measure that ranks the rows. Growth goes by the live bytes. */
static size_t ranking_measure(const Question *question, const ChosenMetric *metrics) {
    Sort sort = question->sort == SORT_GROWTH ? SORT_LIVE : question->sort;
    if (sort == SORT_DEFAULT) /* an import may have only one of these */
        sort = metrics[ALLOCATED].name ? SORT_ALLOCATED : metrics[LIVE].name ? SORT_LIVE : SORT_ALLOCATIONS;
    size_t index = 0;
    while (measures[index].sort != sort)
        index++;
    return index;
}

static bool check_sort(const Question *question, const ChosenMetric *metrics, size_t ranking, GError **error) {
    if (question->sort == SORT_GROWTH && !question->has_window)
        return fail_usage(error,
                          "--sort growth needs a time window, such as --since -1m; over a whole run it is --sort live");
    bool has_any = metrics[ALLOCATIONS].name || metrics[ALLOCATED].name || metrics[LIVE].name;
    return metrics[ranking].name || !has_any ||
           metric_choose(question->database, question->run, measures[ranking].name, &(ChosenMetric){0}, error);
}

static bool list_allocators(Question *question, const Grouping *grouping, GError **error) {
    ChosenMetric metrics[MEASURES];
    for (size_t i = 0; i < MEASURES; i++)
        metrics[i] = metric_find(question->database, question->run, measures[i].name);
    size_t ranking = ranking_measure(question, metrics), count = 0;
    if (!check_sort(question, metrics, ranking, error))
        return false;
    const char *ranked = measures[ranking].name;
    TableColumn columns[MEASURES + 4] = {0};
    for (size_t i = 0; i < MEASURES; i++) {
        if (measures[i].heading && metrics[i].name)
            columns[count++] = (TableColumn){measures[i].heading, measures[i].name, measures[i].kind,
                                             sql_format("%s_error", measures[i].name)};
        if (i == LIVE && metrics[i].growth_id)
            columns[count++] = (TableColumn){"Growth", "growth_bytes", CELL_BYTES, "is_growth_estimated"};
    }
    columns[count++] = (TableColumn){"Error", metrics[ranking].error ? "error_text" : NULL, CELL_NUMBER, NULL};
    columns[count] = (TableColumn){grouping->heading, "title", CELL_TEXT, NULL};

    const char *source = "temp.allocators"; /* which is both ranked and counted */
    database_run_script(question->database, "DROP TABLE IF EXISTS temp.allocators");
    question_count(
        question, sql_format("CREATE TABLE %s AS SELECT * FROM %s", source, join_metrics(question, grouping, metrics)));
    const char *for_table = sql_format(", estimated AND growth_bytes AS is_growth_estimated, %s AS title, "
                                       "iif(%s_error, printf('%%.*f%%%%', %s_error * 10 < %s, 100.0 * %s_error"
                                       " / %s), NULL) AS error_text",
                                       grouping->title, ranked, ranked, ranked, ranked, ranked);
    const char *order = sql_format("ORDER BY %s DESC, allocated_bytes DESC, %s",
                                   question->sort == SORT_GROWTH ? "growth_bytes" : ranked, grouping->keys);
    g_autoptr(GString) note = g_string_new(NULL);
    if (metrics[ranking].error)
        g_string_printf(note, "Error is the standard error of %s", measures[ranking].heading);
    if (metrics[PEAK].name && !metrics[PEAK].adds_up)
        g_string_append_printf(note, "%sAt peak is the most in any one process, so its rows do not add up",
                               note->len ? "; " : "");
    const char *if_any = note->len && question->format == FORMAT_TABLE ? note->str : NULL;
    bool is_of_lines = grouping->kind == METRIC_OF_LINES;
    const char *unplaced =
        is_of_lines && !question->functions ? metric_without_lines(question->database, &metrics[ranking]) : NULL;
    Listing listing = {.noun = grouping->noun,
                       .columns = columns,
                       .rows = sql_format("SELECT :run AS run_id, %s*%s FROM (SELECT * FROM %s %s LIMIT :limit) AS chosen %s",
                                          grouping->names, question->format == FORMAT_TABLE ? for_table : "", source,
                                          order, order),
                       .source = source,
                       .if_any = if_any && unplaced ? sql_format("%s; %s", if_any, unplaced) : if_any ?: unplaced,
                       .if_none = is_of_lines ? "only code that was built with -g has lines" : NULL,
                       .has_no_totals = true,
                       .needs_no_hooks = true,
.is_of_memory = true};
    print_summary(question);
    return question_answer(question, &listing, error);
}

bool answer_memory(Question *question, GError **error) {
    static const Grouping functions = {
        METRIC_OF_FUNCTIONS, "functions", "Function", "function_id, function, module, file, line", "", "function"};
    if (memory_has_heap(question->database, question->run))
        return list_allocators(question, &functions, error);
    return answer_memory_processes(question, error);
}

#define STACK_TEXT "(SELECT stack FROM stack_texts WHERE stack_id = chosen.stack_id)"

bool answer_memory_stacks(Question *question, GError **error) {
    static const Grouping stacks = {METRIC_OF_STACKS,         "stacks",  "Stack", "stack_id, function_id",
                                    STACK_TEXT " AS stack, ", STACK_TEXT};
    return needs_heap(question, error) && list_allocators(question, &stacks, error);
}

bool answer_memory_lines(Question *question, GError **error) {
    static const Grouping lines = {METRIC_OF_LINES,
                                   "lines",
                                   "Line",
                                   "file, line, function, function_id",
                                   "",
                                   "base_name(file) || ':' || line || ' in ' || function"};
    return needs_whole_run(question, "lines", error) && needs_heap(question, error) &&
           list_allocators(question, &lines, error);
}

bool answer_memory_sizes(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"From", "low_bytes", CELL_NUMBER, NULL},
        {"To", "high_bytes", CELL_NUMBER, NULL},
        {"Allocations", "allocations", CELL_NUMBER, "estimated"},
        {"Allocated", "allocated_bytes", CELL_BYTES, "estimated"},
        {"Mostly from", "function", CELL_TEXT, NULL},
        {0},
    };
    if (!needs_whole_run(question, "sizes", error) || !needs_heap(question, error))
        return false;
    const char *source =
        sql_format("(SELECT run_id, low_bytes, high_bytes, sum(allocations) AS allocations, sum(allocated_bytes) AS "
                   "allocated_bytes,"
                   " max(estimated) AS estimated, min(commonest) AS function FROM (SELECT *, first_value(function) OVER"
                   " (PARTITION BY high_bytes ORDER BY allocations DESC, function) AS commonest FROM heap_sizes"
                   " WHERE run_id = :run AND %s AND %s) GROUP BY high_bytes)",
                   filter_functions(&question->filter, "function_id"), question_functions(question, "function_id"));
    question->limit = question->is_limit_given ? question->limit : -1;
    return question_answer(
        question,
        &(Listing){.noun = "ranges of sizes in bytes",
                   .columns = columns,
                   .rows = sql_format("SELECT * FROM %s ORDER BY high_bytes LIMIT :limit", source),
                   .source = source,
                   .if_none = question->functions ? NULL : "no block was sampled; --heap=all records each one",
                   .has_no_totals = true,
                   .needs_no_hooks = true,
                   .is_of_memory = true},
        error);
}

bool answer_memory_processes(Question *question, GError **error) {
    bool has_heap = question_count(question, "SELECT 1 FROM process_heap WHERE run_id = :run LIMIT 1");
    bool has_living =
        question_count(question, "SELECT 1 FROM process_rss WHERE run_id = :run AND end_ns IS NULL LIMIT 1");
    const TableColumn columns[] = {
        {"Peak RSS", "peak_rss", CELL_LEAST_BYTES, "is_rss_least"},
        {"RSS", has_living ? "living_rss" : NULL, CELL_BYTES, NULL},
        {"Allocations", has_heap ? "allocations" : NULL, CELL_NUMBER, NULL},
        {"Allocated", has_heap ? "allocated_bytes" : NULL, CELL_BYTES, NULL},
        {"Heap peak", has_heap ? "peak_bytes" : NULL, CELL_BYTES, "peak_estimated"},
        {"Live", has_heap ? "live_bytes" : NULL, CELL_BYTES, NULL},
        {"PID", "pid", CELL_NUMBER, NULL},
        {"Command", "command", CELL_TEXT, NULL},
        {0},
    };
    const char *advice = memory_has_heap(question->database, question->run) ? NULL : ADVICE;
    Listing listing = {.noun = "processes",
                       .columns = columns,
                       .rows =
                           sql_format("SELECT *%s FROM %s ORDER BY coalesce(peak_rss_bytes, seen_peak_rss_bytes) DESC,"
                                      " peak_bytes DESC, pid LIMIT :limit",
                                      question->format == FORMAT_TABLE
                                          ? "," RSS_PEAK_COLUMNS ", iif(end_ns IS NULL, rss_bytes, NULL) AS living_rss"
                                          : "",
                                      sql_processes),
                       .source = sql_processes,
                       .if_any = advice,
                       .if_none = advice ? MEMORY_WAS_NOT_READ "; " ADVICE : NULL,
                       .has_no_totals = true,
                       .needs_no_hooks = true,
                       .is_of_memory = true};
    print_summary(question);
    return question_answer(question, &listing, error);
}
