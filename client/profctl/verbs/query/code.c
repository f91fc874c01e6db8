/* The subjects beneath the function: lines, blocks, branches, loops, calls and values. */
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/code.sql.h"

#define NUMBER(heading, column) \
    { heading, column, CELL_NUMBER, NULL }
#define TEXT(heading, column) \
    { heading, column, CELL_TEXT, NULL }
#define FUNCTION(heading, column) \
    { heading, column, CELL_FUNCTION, NULL }
#define PLACE \
    NUMBER("Line", "line"), {"File", "file", CELL_PATH, NULL}, FUNCTION("Function", "function"), { 0 }
#define COLUMNS(...) ((const TableColumn[]){__VA_ARGS__})

typedef struct {
    const char *noun, *view;
    const TableColumn *columns;
    const char *count;      /* what the rows are ranked by */
    const char *unexecuted; /* a condition; NULL for a count of 0 */
    const char *ties;       /* their order within a line */
    const char *if_any;
    /* Said of the modules of which `lacks` holds in counted_modules, whose names take the place of the %s. */
    struct {
        const char *lacks, *text;
    } gaps[2];
} CodeSubject;

static bool has_counts(const Question *question) { return question_count(question, sql_has_counts); }

static bool needs_counts(const Question *question, GError **error) {
    return has_counts(question) ||
           fail(error, "%s has no block counts; %s", run_name(question->database, question->run),
                run_advice(question->database, question->run,
                           "build the program with 'profctl flags --cc CC --blocks'"));
}

static void remark_on_modules(const Question *question, const char *condition, const char *text) {
    sqlite3_stmt *names = question_ask(question, sql_fill(sql_modules, "condition", condition));
    while (database_next_row(question->database, names))
        remark(text, (const char *)sqlite3_column_text(names, 0));
}

static const char *chosen_rows(const Question *question, const char *view, const char *condition) {
    return sql_fill(sql_chosen, "view", view, "named", question_functions(question, "function_id"), "filtered",
                    filter_functions(&question->filter, "function_id"), "condition", condition);
}

static bool list(const Question *question, const CodeSubject *subject, GError **error) {
    const char *unexecuted = subject->unexecuted ? subject->unexecuted : sql_format("%s = 0", subject->count);
    const char *source = chosen_rows(question, subject->view, question->wants_unexecuted ? unexecuted : "1");
    const char *rank = question->sort == SORT_SOURCE ? ""
                       : question->sort == SORT_SELF ? "cpu_ns DESC, "
                                                     : sql_format("%s DESC, ", subject->count);
    Listing listing = {.noun = subject->noun,
                       .columns = subject->columns,
                       .source = source,
                       .rows = sql_fill(sql_rows, "source", source, "rank", rank, "ties", subject->ties),
                       .if_any = question->format == FORMAT_TABLE ? subject->if_any : NULL,
                       .is_of_samples = true,
                       .has_no_totals = true};
    if (!question_answer(question, &listing, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(subject->gaps) && subject->gaps[i].lacks; i++)
        remark_on_modules(question, subject->gaps[i].lacks, subject->gaps[i].text);
    remark_on_modules(question, "NOT was_read",
                      "%s has no symbols, so it has only the blocks and jumps that ran; do not strip it");
    return database_check(question->database, error);
}

static bool list_counts(const Question *question, const CodeSubject *subject, GError **error) {
    return needs_counts(question, error) && list(question, subject, error);
}

bool answer_lines(Question *question, GError **error) {
    if (question->metric.name && !question->metric.is_default)
        return answer_metric_lines(question, error);
    bool is_sampled = question_is_sampled(question);
    if (question->splits_inlined && (question->wants_unexecuted || question->sort == SORT_COUNT))
        return fail_usage(error, "--inlined is for the lines' sampled time; drop --unexecuted and --sort count");
    if (question->splits_inlined)
        return answer_sampled_lines(question, error);
    if (!has_counts(question) && is_sampled && !question->wants_unexecuted && question->sort != SORT_COUNT)
        return answer_sampled_lines(question, error);
    if (question->sort == SORT_SELF && !is_sampled)
        return fail(error, "%s was not sampled; 'profctl record' samples", run_name(question->database, question->run));
    const char *view = sql_fill(sql_lines, "title", question->format == FORMAT_TABLE ? sql_title_column : "",
                                "all_time", question->functions || question->sort == SORT_SELF ? "1" : "0");
    const TableColumn *columns =
        COLUMNS(NUMBER("Count", "count"), {"Self", is_sampled ? "self_ns" : NULL, CELL_DURATION, ALWAYS_ESTIMATED},
                {"CPU", is_sampled ? "cpu_ns" : NULL, CELL_DURATION, ALWAYS_ESTIMATED}, NUMBER("Line", "line"),
                {"File", "title", CELL_PATH, NULL}, FUNCTION("Function", "function"), {0});
    return list_counts(question, &(CodeSubject){"lines", view, columns, "count", .ties = "function_id"}, error);
}

bool answer_blocks(Question *question, GError **error) {
    const TableColumn *columns = COLUMNS(NUMBER("Count", "count"), NUMBER("Column", "col"), PLACE);
    return list_counts(question, &(CodeSubject){"blocks", "block_counts", columns, "count", .ties = "col, address"},
                       error);
}

bool answer_jumps(Question *question, GError **error) {
    const TableColumn *columns =
        COLUMNS(NUMBER("Count", "count"), TEXT("Kind", "kind"), NUMBER("To line", "to_line"), PLACE);
    return list_counts(
        question, &(CodeSubject){"jumps", "jump_counts", columns, "count", .ties = "from_address, to_address"}, error);
}

bool answer_branches(Question *question, GError **error) {
    CodeSubject subject = {
        "branches",
        sql_branches,
        COLUMNS(NUMBER("Taken", "taken"), NUMBER("Not taken", "not_taken"),
                {"Taken %", "taken_percent", CELL_REAL, NULL}, NUMBER("Column", "col"), PLACE),
        "taken + not_taken",
        "0 IN (taken, not_taken)",
        "col, address",
        .if_any = "taken is into the code that follows in the source: the body, or the next operand of && or ||"};
    return list_counts(question, &subject, error);
}

bool answer_targets(Question *question, GError **error) {
    const TableColumn *columns =
        COLUMNS(NUMBER("Count", "count"), TEXT("Kind", "kind"), NUMBER("To line", "to_line"), PLACE);
    return list_counts(
        question, &(CodeSubject){"targets", "target_counts", columns, "count", .ties = "to_line, to_address"}, error);
}

bool answer_cases(Question *question, GError **error) {
    CodeSubject subject = {
        "cases",
        "case_counts",
        COLUMNS(NUMBER("Count", "count"), TEXT("Kind", "kind"), NUMBER("Value", "value"), PLACE),
        "count",
        .ties = "kind, value",
        .gaps = {{"compiler = 'gcc'",
                  "gcc lists only the ends of a run of cases, so in %s 'between' may be a case or the default;"
                  " 'profctl query targets' says where each switch went"}}};
    return list_counts(question, &subject, error);
}

bool answer_loops(Question *question, GError **error) {
    const TableColumn *columns =
        COLUMNS(NUMBER("Iterations", "iterations"), NUMBER("Entries", "entries"), NUMBER("Zero trips", "zero_trips"),
                NUMBER("Least", "min_trips"), NUMBER("Most", "max_trips"), PLACE);
    return list_counts(question, &(CodeSubject){"loops", "loop_stats", columns, "iterations", .ties = "address"},
                       error);
}

bool answer_call_sites(Question *question, GError **error) {
    const TableColumn *columns =
        COLUMNS(NUMBER("Entered", "entered"), NUMBER("Returned", "returned"), FUNCTION("Callee", "callee"), PLACE);
    return list_counts(
        question, &(CodeSubject){"call sites", "call_site_counts", columns, "entered", .ties = "col, address"}, error);
}

bool answer_indirect_calls(Question *question, GError **error) {
    CodeSubject subject = {
        "targets",
        "indirect_calls",
        COLUMNS(NUMBER("Count", "count"), FUNCTION("Target", "target"), PLACE),
        "count",
        .ties = "target",
        .gaps = {{"NOT has_indirect_calls",
                  "gcc has no callback for indirect calls, so %s has only the targets with hooks; clang has one"}}};
    return list_counts(question, &subject, error);
}

bool answer_common_values(Question *question, GError **error) {
    CodeSubject subject = {
        "values",
        sql_common_values,
        COLUMNS({"Count", "count", CELL_NUMBER, "estimated"}, NUMBER("Of", "total"), NUMBER("Value", "value"),
                TEXT("Kind", "kind"), TEXT("Name", "name"), PLACE),
        "count",
        .ties = "address, kind, name, count DESC, value",
        .gaps = {{"NOT has_divisions", "gcc has no callback for divisions, so %s has no divisors; clang has one"},
                 {"NOT has_real_comparisons",
                  "clang has no callback for floating-point comparisons, so %s has none; gcc has one"}}};
    bool has_names = question_count(question, sql_has_named_values);
    return (has_names || needs_counts(question, error)) && list(question, &subject, error);
}

bool answer_trace(Question *question, GError **error) {
    const char *source = chosen_rows(question, "block_trace", "1");
    Listing listing = {
        .noun = "steps",
        .columns = COLUMNS(NUMBER("Thread", "tid"), NUMBER("Step", "step"), PLACE),
        .source = source,
        .rows = sql_fill(sql_last_steps, "source", source),
        .if_none = "'profctl record --trace-blocks' keeps each thread's last blocks, once its process has ended",
        .has_no_totals = true};
    return needs_counts(question, error) && question_answer(question, &listing, error);
}
