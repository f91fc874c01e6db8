/* The subject that gives percentiles and histograms of the calls' durations. */
#include "client/profctl/analysis/explain/program.h"
#include "client/profctl/analysis/idle/idle.h"
#include "client/profctl/analysis/program_kind.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/histogram.h"
#include "client/profctl/verbs/query/latency.sql.h"

enum { MOST_DRAWN = 4 };

#define PRECISION "percentiles are within 3.2%, plus the clock's jitter of some 20 ns"

static const char *explain_none(const Question *question) {
    bool were_pruned = question_count(question, sql_were_pruned);
    return were_pruned
               ? "the size cap has removed this run's histograms; raise size-cap in profd.conf and record again"
               : program_with_advice_on_calls(question, "only finished calls of timed functions have a latency");
}

static const char *chosen_rows(const Question *question, const char *view) {
    return sql_fill(sql_chosen, "view", view, "is_named", question_functions(question, "function_id"), "is_matched",
                    filter_functions(&question->filter, "function_id"));
}

static bool list_buckets(const Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"From", "low_ns", CELL_DURATION, NULL},
        {"To", "high_ns", CELL_DURATION, NULL},
        {"Calls", "calls", CELL_NUMBER, "estimated"},
        {"Function", "function", CELL_FUNCTION, NULL},
        {0},
    };
    const char *source = chosen_rows(question, "latency_buckets");
    Listing listing = {
        .noun = "buckets",
        .columns = columns,
        .rows = sql_fill(sql_buckets, "source", source),
        .source = source,
        .if_any = question_count(question,
                                 sql_fill(sql_has_counted_calls, "source", chosen_rows(question, "function_latency")))
                      ? "some calls were only counted, and of those only the long ones are here, marked ~; leave out "
                        "--buckets to see what share was timed"
                      : NULL,
        .if_none = explain_none(question),
        .has_no_totals = true,
    };
    return question_answer(question, &listing, error);
}

static void draw_histograms(const Question *question, const char *rows, int64_t count) {
    sqlite3_stmt *row =
        question_ask(question, sql_fill(sql_titles, "rows", rows, "most", sql_format("%d", MOST_DRAWN)));
    while (database_next_row(question->database, row)) {
        g_autofree char *title = text_for_terminal((const char *)sqlite3_column_text(row, 1));
        fputc('\n', question->output);
        if (count > 1)
            fprintf(question->output, "%s\n", title);
        histogram_draw(question, sqlite3_column_int64(row, 0));
    }
}

bool answer_latency(Question *question, GError **error) {
    static const char *const orders[] = {[SORT_DEFAULT] = sql_usual_key,
                                         [SORT_CALLS] = "calls",
                                         [SORT_P50] = "p50_ns",
                                         [SORT_P99] = "p99_ns",
                                         [SORT_MAX] = "max_ns"};
    if (!question_needs_times(question, error))
        return false;
    if (question->wants_buckets)
        return list_buckets(question, error);
    if (question->sort == SORT_DEFAULT) {
        g_autoptr(Program) program = program_read(question->database, question->run);
        idle_fill_tables(program->tree, question->database);
    }
    const char *source = chosen_rows(question, "function_latency");
    bool is_partial = question_count(question, sql_fill(sql_is_partial, "source", source));
    const TableColumn columns[] = {
        {"p50", "p50_ns", CELL_DURATION, "estimated"},
        {"p90", "p90_ns", CELL_DURATION, "estimated"},
        {"p99", "p99_ns", CELL_DURATION, "estimated"},
        {"p99.9", "p999_ns", CELL_DURATION, "estimated"},
        {"Max", "max_ns", CELL_DURATION, "estimated"},
        {"Calls", "calls", CELL_NUMBER, NULL},
        {"Timed", is_partial ? "timed" : NULL, CELL_TEXT, NULL},
        {"Function", "function", CELL_FUNCTION, NULL},
        {0},
    };
    Listing listing = {
        .noun = "functions",
        .columns = columns,
        .rows = sql_fill(sql_ranked, "source", source, "key", orders[question->sort]),
        .for_table = sql_for_table,
        .if_none = explain_none(question),
        .has_no_totals = true,
    };
    Rendered shown = question_print(question, &listing);
    bool draws = question->functions && question->format == FORMAT_TABLE;
    if (draws)
        draw_histograms(question, listing.rows, shown.rows);
    g_autofree char *note = g_strconcat(
        PRECISION, shown.has_estimates ? "; where there is a ~, they rest only on the calls that were timed" : "",
        draws && shown.rows > MOST_DRAWN ? "; only the first few are drawn, so name one in full" : "", NULL);
    listing.if_any = note;
    int64_t count = question_count(question, sql_fill(sql_count, "source", source));
    return question_conclude(question, &listing, shown, count, error);
}
