/* The subject that lists single slow calls. */
#include "client/profctl/verbs/common/subjects.h"
#include "schema/common/units.h"

#define OF_CHOSEN_THREADS                                                                                    \
    ":pid IN (0, pid) AND (:thread IS NULL OR CAST(tid AS TEXT) = :thread OR (pid, tid) IN (SELECT pid, tid" \
    " FROM thread_stats WHERE run_id = :run AND (name = :thread OR name GLOB :thread)))"
/* The view has every function's slowest call, and so main's, whose extra time is only the histogram's error. */
#define STANDS_OUT "duration_ns > typical_ns * 1.25"

/* One slow call is also a slow call of each wrapper inside it. */
#define IS_WITHIN_ITS_LIKE                                                                                    \
    "EXISTS (SELECT 1 FROM slow AS o WHERE o.tid = c.tid AND o.pid = c.pid AND o.duration_ns > c.duration_ns" \
    " AND o.start_ns BETWEEN c.start_ns - c.duration_ns / 10 AND c.start_ns AND o.duration_ns < c.duration_ns * 1.1)"

#define FOR_PEOPLE                                                                \
    ", tid || coalesce(' ' || (SELECT name FROM thread_stats AS t"                \
    " WHERE (t.run_id, t.pid, t.tid) = (c.run_id, c.pid, c.tid)), '') AS thread," \
    " (SELECT group_concat(key || '=' || value, ' ') FROM json_each(c.tags)) AS tag_list"

static void tell_pruning(const Question *question) {
    int64_t pruned_ns = question_count(question, "SELECT pruned_until_ns FROM runs WHERE id = :run");
    if (pruned_ns > 0 && !question->has_window) {
        g_autofree char *pruned = format_duration(pruned_ns);
        remark("the size cap has removed the kept calls of the run's first %s", pruned);
    }
}

static const char *explain_none(const Question *question) {
    if (!question_count(question, sql_format("SELECT 1 FROM call_log WHERE run_id = :run AND %s LIMIT 1",
                                             question_functions(question, "function_id"))))
        return question->has_window ? "no call of that time was kept; only finished calls of timed functions are"
                                    : "only finished calls of timed functions are kept";
    if (filter_is_set(&question->filter))
        return "only the slowest calls are kept, and the filters leave none of them";
    return question->functions ? "its slowest calls were not kept"
                               : "no kept call took a quarter longer than is typical of its function";
}

bool answer_slow(Question *question, GError **error) {
    if (!question_needs_times(question, error))
        return false;
    tell_pruning(question);
    /* The view is costly, and is read several times. */
    question_count(question,
                   sql_format("CREATE TEMP TABLE slow AS SELECT * FROM slow_calls WHERE run_id = :run AND %s AND %s"
                              " AND %s AND " OF_CHOSEN_THREADS,
                              question_functions(question, "function_id"),
                              filter_functions(&question->filter, "function_id"),
                              question->functions ? "1" : STANDS_OUT));
    database_run_script(question->database, "CREATE INDEX slow_by_start ON slow (tid, start_ns)");
    bool has_tags = question_count(question, "SELECT 1 FROM slow WHERE tags != '{}' LIMIT 1");
    const TableColumn columns[] = {
        {"ID", "id", CELL_NUMBER, NULL},
        {"Duration", "duration_ns", CELL_DURATION, "estimated"},
        {"Typical", "typical_ns", CELL_DURATION, NULL},
        {"Start", "start_ns", CELL_DURATION, NULL},
        {"State", "state", CELL_TEXT, NULL},
        {"Thread", "thread", CELL_TEXT, NULL},
        {"Tags", has_tags ? "tag_list" : NULL, CELL_TEXT, NULL},
        {"Function", "function", CELL_TEXT, NULL},
        {0},
    };
    /* Under a limit the functions take turns, three calls at a time. */
    const char *rows =
        sql_format("SELECT *%s FROM slow AS c WHERE id IN (SELECT id FROM slow AS c ORDER BY " IS_WITHIN_ITS_LIKE ","
                   " (row_number() OVER (PARTITION BY function_id ORDER BY extra_ns DESC, id) - 1) / 3, "
                   "extra_ns DESC, id LIMIT :limit)"
                   " ORDER BY extra_ns DESC, id",
                   question->format == FORMAT_TABLE ? FOR_PEOPLE : "");
    Listing listing = {
        .noun = "slow calls",
        .columns = columns,
        .rows = rows,
        .source = "slow",
        .if_any = "'profctl show ID' prints what ran inside a call, and 'profctl explain FUNCTION' finds the cause",
        .if_none = explain_none(question),
        .has_no_totals = true,
    };
    return question_answer(question, &listing, error);
}
