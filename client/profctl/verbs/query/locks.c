/* The subject that ranks locks by the time that threads waited for them. */
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/locks.sql.h"

static const char *own_function(const char *who) { return sql_fill(sql_own_function, "who", who); }

bool answer_locks(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Waiting", "wait_ns", CELL_DURATION, NULL}, {"Max", "max_ns", CELL_DURATION, NULL},
        {"Waits", "waits", CELL_NUMBER, NULL},       {"Kind", "kind", CELL_TEXT, NULL},
        {"Lock", "lock", CELL_TEXT, NULL},           {"Waiter", "function", CELL_FUNCTION, NULL},
        {"Holder", "holder", CELL_FUNCTION, NULL},   {0},
    };
    if (!question_needs_times(question, error))
        return false;
    const char *source = sql_fill(sql_all_locks, "waiter", own_function("waiter"), "holder", own_function("holder"),
                                  "filter", filter_functions(&question->filter, "waiter_id"));
    bool has_conditions = question_count(question, sql_has_conditions);
    Listing listing = {
        .noun = "locks",
        .columns = columns,
        .rows = sql_fill(sql_ranked_locks, "more_columns", question->format == FORMAT_TABLE ? sql_holder_in_words : "",
                         "locks", source),
        .source = source,
        .if_any =
            has_conditions
                ? "conditions come last, since idle waiting is no contention; their holder is the thread that signalled"
                : NULL,
        .if_none = question_count(question, sql_counted_functions)
                       ? "no wait for a pthread mutex, rwlock or condition was seen"
                       : "locks are seen only where calls are counted, as with 'profctl record --trace'",
        .has_no_totals = true,
    };
    return question_answer(question, &listing, error);
}
