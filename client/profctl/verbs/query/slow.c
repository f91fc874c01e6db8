/* The subject that lists single slow calls. */
#include "client/profctl/analysis/explain/slow_calls.h"
#include "client/profctl/analysis/explain/thresholds.h"
#include "client/profctl/analysis/program_kind.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/slow.sql.h"
#include "schema/common/units.h"

static void tell_pruning(const Question *question) {
    int64_t pruned_ns = question_count(question, sql_pruned_until);
    if (pruned_ns > 0 && !question->has_window) {
        g_autofree char *pruned = format_duration(pruned_ns);
        remark("the size cap has removed the kept calls of the run's first %s", pruned);
    }
}

static const char *explain_none(const Question *question) {
    if (!question_count(question, sql_fill(sql_any_kept, "is_named", question_functions(question, "function_id"))))
        return question->has_window
                   ? "no call of that time was kept; only finished calls of timed functions are"
                   : program_with_advice_on_calls(question, "only finished calls of timed functions are kept");
    const char *text = filter_is_set(&question->filter)
                           ? "only some calls are kept, and the filters leave no slow one"
                           : "no kept call took half as long again as is typical of its function";
    sqlite3_stmt *row = question->functions ? question_ask(question, sql_longest_chosen) : NULL;
    while (row && database_next_row(question->database, row)) {
        g_autofree char *slow = format_duration(sqlite3_column_int64(row, 1));
        text = sql_format("%s; 'profctl show %lld' prints the longest",
                          sqlite3_column_int64(row, 1)
                              ? sql_format("a call is slow from %s on, and no kept one took that long", slow)
                              : "there are too few calls to compare",
                          sqlite3_column_int64(row, 0));
    }
    return text;
}

bool answer_slow(Question *question, GError **error) {
    if (!question_needs_times(question, error))
        return false;
    tell_pruning(question);
    question_count(question, sql_fill(sql_choose_calls, "is_named", question_functions(question, "function_id"),
                                      "is_matched", filter_functions(&question->filter, "function_id")));
    slow_calls_rank(question->database, question->run, sql_chosen_ids);
    const char *listed = sql_fill(sql_listed, "lists_idle", question->functions ? "1" : "0");
    int64_t left_out = question->functions ? 0 : question_count(question, sql_count_idle);
    bool has_tags = question_count(question, sql_fill(sql_has_tags, "listed", listed));
    bool has_preempted =
        question_count(question, sql_fill(sql_has_preempted, "listed", listed, "minor", G_STRINGIFY(MINOR_SHARE)));
    const TableColumn columns[] = {
        {"ID", "id", CELL_NUMBER, NULL},
        {"Duration", "duration_ns", CELL_DURATION, "estimated"},
        {"Typical", "typical_ns", CELL_DURATION, NULL},
        {"Preempted", has_preempted ? "preempted_ns" : NULL, CELL_DURATION, NULL},
        {"Start", "start_ns", CELL_DURATION, NULL},
        {"State", "activity", CELL_TEXT, NULL},
        {"Thread", "thread", CELL_TEXT, NULL},
        {"Tags", has_tags ? "tag_list" : NULL, CELL_TEXT, NULL},
        {"Function", "function", CELL_FUNCTION, NULL},
        {0},
    };
    Listing listing = {
        .noun = "slow calls",
        .columns = columns,
        .rows =
            sql_fill(sql_rows, "listed", listed, "for_people", question->format == FORMAT_TABLE ? sql_for_people : ""),
        .source = listed,
        .if_any = "'profctl show ID' prints what ran inside a call, and 'profctl explain FUNCTION' finds the cause",
        .if_none = left_out ? NULL : explain_none(question),
        .has_no_totals = true,
    };
    if (!question_answer(question, &listing, error))
        return false;
    if (left_out)
        remark(
            "not listed: %ld call%s that took long only because the thread was idle; name a FUNCTION to see those too",
            left_out, plural(left_out));
    return true;
}
