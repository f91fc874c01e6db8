/* The subjects that say who allocated, and how much memory each process had. */
#include "client/profctl/analysis/memory/allocators.h"
#include "client/profctl/analysis/memory/summary.h"
#include "client/profctl/verbs/common/memory.sql.h"
#include "client/profctl/verbs/common/subjects.h"

#define ADVICE "to see who allocates, record with 'profctl record --heap', or run a linked program with PROFD_HEAP=1"

static const struct {
    const char *heading; /* NULL if a table leaves it out */
    CellKind kind;
} measures[HEAP_MEASURES] = {
    [HEAP_ALLOCATIONS] = {"Allocations", CELL_NUMBER},
    [HEAP_ALLOCATED] = {"Allocated", CELL_BYTES},
    [HEAP_PEAK] = {"At peak", CELL_BYTES},
    [HEAP_LIVE] = {"Live", CELL_BYTES},
    [HEAP_SHORT_LIVED] = {"Short-lived", CELL_NUMBER},
};

typedef struct {
    MetricRows kind;
    const char *noun;
    TableColumn name;
} Grouping;

static void print_summary(const Question *question) {
    g_autoptr(GArray) lines = memory_summarize(question->database, question->run);
    for (guint i = 0; i < lines->len && question->format == FORMAT_TABLE; i++) {
        enum { LABEL_WIDTH = 8 };
        const MemoryLine *line = &g_array_index(lines, MemoryLine, i);
        g_autofree char *text = g_strdup_printf("%-*s%s", LABEL_WIDTH, line->label, line->text);
        terminal_print(question->output, text, LABEL_WIDTH);
        fputs(i + 1 < lines->len ? "" : "\n", question->output);
    }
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

static const char *describe_allocators(const Question *question, const Allocators *found, MetricRows kind) {
    const ChosenMetric *ranked = &found->metrics[found->ranking], *peak = &found->metrics[HEAP_PEAK];
    bool is_table = question->format == FORMAT_TABLE;
    g_autoptr(GString) note = g_string_new(NULL);
    if (is_table && ranked->error)
        g_string_append_printf(note, "; Error is the standard error of %s", measures[found->ranking].heading);
    if (is_table && peak->name && !peak->adds_up)
        g_string_append(note, "; At peak is the most in any one process, so its rows do not add up");
    const char *unplaced =
        kind == METRIC_OF_LINES && !question->functions ? metric_without_lines(question->database, ranked) : NULL;
    if (unplaced)
        g_string_append_printf(note, "; %s", unplaced);
    return note->len ? g_intern_string(note->str + strlen("; ")) : NULL;
}

static bool list_allocators(Question *question, const Grouping *grouping, GError **error) {
    Allocators found;
    if (!allocators_find(&found, question, grouping->kind, error))
        return false;
    TableColumn columns[HEAP_MEASURES + 4] = {0}, *next = columns;
    for (HeapMeasure i = 0; i < HEAP_MEASURES; i++) {
        const char *name = allocators_measure_name(i);
        if (measures[i].heading && found.metrics[i].name)
            *next++ = (TableColumn){measures[i].heading, name, measures[i].kind, sql_format("%s_error", name)};
        if (i == HEAP_LIVE && found.metrics[i].growth_id)
            *next++ = (TableColumn){"Growth", "growth_bytes", CELL_BYTES, "is_growth_estimated"};
    }
    *next++ = (TableColumn){"Error", found.metrics[found.ranking].error ? "error_text" : NULL, CELL_NUMBER, NULL};
    *next = grouping->name;
    bool is_of_lines = grouping->kind == METRIC_OF_LINES;
    Listing listing = {.noun = grouping->noun,
                       .columns = columns,
                       .rows = found.rows,
                       .for_table = sql_fill(sql_allocators_for_table, "key", allocators_measure_name(found.ranking),
                                             "more", is_of_lines ? sql_line_for_table : ""),
                       .source = found.source,
                       .if_any = describe_allocators(question, &found, grouping->kind),
                       .if_none = is_of_lines ? "only code that was built with -g has lines" : NULL,
                       .has_no_totals = true,
                       .needs_no_hooks = true,
                       .is_of_memory = true};
    print_summary(question);
    return question_answer(question, &listing, error);
}

bool answer_memory(Question *question, GError **error) {
    static const Grouping functions = {METRIC_OF_FUNCTIONS, "functions", {"Function", "function", CELL_FUNCTION, NULL}};
    if (memory_has_heap(question->database, question->run))
        return list_allocators(question, &functions, error);
    return answer_memory_processes(question, error);
}

bool answer_memory_stacks(Question *question, GError **error) {
    static const Grouping stacks = {METRIC_OF_STACKS, "stacks", {"Stack", "stack", CELL_STACK, NULL}};
    return needs_heap(question, error) && list_allocators(question, &stacks, error);
}

bool answer_memory_lines(Question *question, GError **error) {
    static const Grouping lines = {METRIC_OF_LINES, "lines", {"Line", "function", CELL_FUNCTION, NULL}};
    return needs_whole_run(question, "lines", error) && needs_heap(question, error) &&
           list_allocators(question, &lines, error);
}

bool answer_memory_sizes(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"From", "low_bytes", CELL_NUMBER, NULL},
        {"To", "high_bytes", CELL_NUMBER, NULL},
        {"Allocations", "allocations", CELL_NUMBER, "estimated"},
        {"Allocated", "allocated_bytes", CELL_BYTES, "estimated"},
        {"Mostly from", "function", CELL_FUNCTION, NULL},
        {0},
    };
    if (!needs_whole_run(question, "sizes", error) || !needs_heap(question, error))
        return false;
    const char *source = allocators_by_size(question);
    question->limit = question->is_limit_given ? question->limit : -1;
    return question_answer(
        question,
        &(Listing){.noun = "ranges of sizes in bytes",
                   .columns = columns,
                   .rows = sql_fill(sql_sizes, "source", source),
                   .source = source,
                   .if_none = question->functions ? NULL : "no block was sampled; --heap=all records each one",
                   .has_no_totals = true,
                   .needs_no_hooks = true,
                   .is_of_memory = true},
        error);
}

bool answer_memory_processes(Question *question, GError **error) {
    bool has_heap = question_count(question, sql_has_heap);
    bool has_living = question_count(question, sql_has_living);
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
                       .rows = sql_fill(sql_processes, "source", allocators_by_process()),
                       .for_table = sql_fill(sql_processes_for_table, "rss_peak", RSS_PEAK_COLUMNS),
                       .source = allocators_by_process(),
                       .if_any = advice,
                       .if_none = advice ? MEMORY_WAS_NOT_READ "; " ADVICE : NULL,
                       .has_no_totals = true,
                       .needs_no_hooks = true,
                       .is_of_memory = true};
    print_summary(question);
    return question_answer(question, &listing, error);
}
