/* The subject that ranks locks by the time that threads waited for them. */
#include "client/profctl/analysis/names.h"
#include "client/profctl/verbs/common/subjects.h"

#define IS_OF_LIBRARY IS_LIBRARY("f.name", "f.file")
/* The innermost function of a stack that is the program's own. */
#define OWN_FUNCTION(stack, innermost)                                                              \
    "coalesce((WITH RECURSIVE up(id, name) AS (SELECT " stack ", NULL UNION ALL"                    \
    " SELECT s.parent_id, iif(" IS_OF_LIBRARY ", NULL, f.name) FROM up JOIN stacks AS s USING (id)" \
    " JOIN functions AS f ON f.id = s.function_id WHERE up.name IS NULL) SELECT max(name) FROM up), " innermost ")"
#define WAITER OWN_FUNCTION("w.stack_id", "w.function")
#define HOLDER OWN_FUNCTION("w.holder_stack_id", "w.holder_function")

/* Beside max(), SQLite takes a bare column from the row that has the maximum. */
#define LOCKS                                                                                                      \
    "(WITH chosen AS MATERIALIZED (SELECT run_id, lock_id, lock, lock_kind, waits, wait_ns, max_ns, holder_state," \
    "  " WAITER " AS function, " HOLDER " AS holder_function"                                                      \
    "  FROM wait_stats AS w WHERE run_id = :run AND lock_id IS NOT NULL AND %s),"                                  \
    " sums AS (SELECT run_id, lock_id, lock, lock_kind AS kind, sum(waits) AS waits, sum(wait_ns) AS wait_ns,"     \
    "  max(max_ns) AS max_ns FROM chosen GROUP BY lock_id),"                                                       \
    " waiters AS (SELECT lock_id, function, max(ns) AS function_wait_ns FROM"                                      \
    "  (SELECT lock_id, function, sum(wait_ns) AS ns FROM chosen GROUP BY lock_id, function) GROUP BY lock_id),"   \
    " holders AS (SELECT lock_id, holder_function, holder_state, max(ns) AS holder_wait_ns FROM"                   \
    "  (SELECT lock_id, holder_function, holder_state, sum(wait_ns) AS ns FROM chosen GROUP BY 1, 2, 3)"           \
    "  GROUP BY lock_id)"                                                                                          \
    " SELECT * FROM sums JOIN waiters USING (lock_id) JOIN holders USING (lock_id))"

#define FOR_PEOPLE                                                                                  \
    ", CASE holder_state WHEN 'brief' THEN 'held it briefly' WHEN 'lock' THEN 'waiting for a lock'" \
    " ELSE coalesce(holder_state, iif(holder_function IS NULL, NULL, 'was')) END"                   \
    " || coalesce(' in ' || holder_function, '')"                                                   \
    " || printf(' (%.0f%%)', 100.0 * holder_wait_ns / max(wait_ns, 1)) AS holder"

bool answer_locks(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Waiting", "wait_ns", CELL_DURATION, NULL}, {"Max", "max_ns", CELL_DURATION, NULL},
        {"Waits", "waits", CELL_NUMBER, NULL},       {"Kind", "kind", CELL_TEXT, NULL},
        {"Lock", "lock", CELL_TEXT, NULL},           {"Waiter", "function", CELL_TEXT, NULL},
        {"Holder", "holder", CELL_TEXT, NULL},       {0},
    };
    if (!question_needs_times(question, error))
        return false;
    const char *source = sql_format(LOCKS, filter_functions(&question->filter, "function_id"));
    bool has_conditions =
        question_count(question, "SELECT 1 FROM lock_stats WHERE run_id = :run AND kind = 'condition'");
    Listing listing = {
        .noun = "locks",
        .columns = columns,
        .rows = sql_format("SELECT *%s FROM %s ORDER BY kind = 'condition', wait_ns DESC, lock_id LIMIT :limit",
                           question->format == FORMAT_TABLE ? FOR_PEOPLE : "", source),
        .source = source,
        .if_any =
            has_conditions
                ? "conditions come last, since idle waiting is no contention; their holder is the thread that signalled"
                : NULL,
        .if_none =
            question_count(question, "SELECT count(calls) FROM function_stats WHERE run_id = :run")
                ? "no wait for a pthread mutex, rwlock or condition was seen"
                : "locks are seen only with 'profctl record --trace', or in a program built with 'profctl flags'",
        .has_no_totals = true,
    };
    return question_answer(question, &listing, error);
}
