#include "client/profctl/query/subjects.h"

#include "client/profctl/command.h"

/* In all of these, ?1 is the run, ?2 the sort key, ?3 and ?4 the window, and ?5 the limit. */
#define ORDER "ORDER BY CASE ?2 WHEN 'total' THEN total_ns WHEN 'calls' THEN calls ELSE self_ns END DESC"
#define SUMS(view, id)                                                                                   \
    "(SELECT " id ", sum(calls) AS calls, sum(total_ns) AS total_ns, sum(self_ns) AS self_ns FROM " view \
    " WHERE " IN_WINDOW " GROUP BY 1)"

typedef struct {
    const char *rows, *count;
} Sql;

typedef struct {
    const char *noun;
    Sql whole, windowed;
    bool is_of_stacks;
    TableColumn columns[8];
} Subject;

static const Subject functions = {
    .noun = "functions",
    .whole = {"SELECT * FROM function_stats WHERE run_id = ?1 " ORDER ", function, function_id LIMIT ?5",
              "SELECT count(*) FROM function_stats WHERE run_id = ?1"},
    .windowed = {"SELECT * FROM (SELECT run_id, function_id, function, module, file, line, w.calls, w.total_ns,"
                 " min(w.self_ns, w.total_ns) AS self_ns, NULL AS max_ns, estimated, self_estimated"
                 " FROM " SUMS("function_intervals",
                               "function_id") " AS w JOIN function_stats USING (function_id)) " ORDER
                                              ", function, function_id LIMIT ?5",
                 "SELECT count(DISTINCT function_id) FROM function_intervals WHERE " IN_WINDOW},
    .columns = {{"Total", "total_ns", CELL_DURATION, "estimated"},
                {"Self", "self_ns", CELL_DURATION, "self_estimated"},
                {"Calls", "calls", CELL_NUMBER, NULL},
                {"Function", "function", CELL_TEXT, NULL}},
};

/* The rows are chosen first, so that a stack's text is built only for those. */
static const Subject stacks = {
    .noun = "stacks",
    .is_of_stacks = true,
    .whole = {"SELECT * FROM stack_stats WHERE stack_id IN (SELECT stack_id FROM stack_stats WHERE run_id = ?1 " ORDER
              ", stack_id LIMIT ?5) " ORDER ", stack_id",
              "SELECT count(*) FROM stack_stats WHERE run_id = ?1"},
    .windowed =
        {"SELECT * FROM (SELECT run_id, stack_id, stack, w.calls, w.total_ns, w.self_ns, estimated, self_estimated,"
         " parent_id, function_id FROM (SELECT * FROM " SUMS(
             "stack_intervals",
             "stack_id") " " ORDER ", stack_id LIMIT ?5) AS w JOIN stack_stats USING (stack_id)) " ORDER ", stack_id",
         "SELECT count(DISTINCT stack_id) FROM stack_intervals WHERE " IN_WINDOW},
    .columns = {{"Total", "total_ns", CELL_DURATION, "estimated"},
                {"Self", "self_ns", CELL_DURATION, "self_estimated"},
                {"Calls", "calls", CELL_NUMBER, NULL},
                {"Stack", "stack", CELL_TEXT, NULL}},
};

static sqlite3_stmt *ask(const Question *question, const char *sql) {
    return database_query(question->database, sql, SQL_INT(question->run), SQL_TEXT(question->sort),
                          SQL_INT(question->window.since_ns), SQL_INT(question->window.until_ns),
                          SQL_INT(question->limit));
}

static int64_t ask_count(const Question *question, const char *sql) {
    sqlite3_stmt *query = ask(question, sql);
    int64_t count = 0;
    while (database_next_row(question->database, query))
        count = sqlite3_column_int64(query, 0);
    return count;
}

static void describe_run(const Question *question, GString *remarks) {
    sqlite3_stmt *run =
        ask(question, "SELECT overhead_ns, dropped_events, uncounted_calls, incomplete, ended_at IS NULL,"
                      " EXISTS (SELECT 1 FROM stacks WHERE run_id = ?1 AND parent_id = 0 AND function_id = 0) "
                      "FROM runs WHERE id = ?1");
    while (database_next_row(question->database, run)) {
        g_autofree char *overhead = format_duration(sqlite3_column_int64(run, 0));
        if (sqlite3_column_int64(run, 0) && !question->window.is_set)
            g_string_append_printf(remarks, "; totals include about %s in the hooks", overhead);
        if (sqlite3_column_int64(run, 1))
            g_string_append_printf(remarks, "; %lld events dropped, which only call_log misses",
                                   sqlite3_column_int64(run, 1));
        if (sqlite3_column_int64(run, 2))
            g_string_append_printf(remarks, "; %lld calls went uncounted for lack of memory",
                                   sqlite3_column_int64(run, 2));
        if (sqlite3_column_int(run, 3))
            g_string_append(remarks, "; incomplete: a process ended unseen or damaged its region");
        if (sqlite3_column_int(run, 4))
            g_string_append(remarks, "; still running");
        if (sqlite3_column_int(run, 5))
            g_string_append(remarks, "; too many stacks, so some are under [truncated]");
    }
}

static bool answer(Question *question, const Subject *subject, GError **error) {
    if (question->window.is_set)
        window_fit(question->database, question->run, subject->is_of_stacks, &question->window);
    const Sql *sql = question->window.is_set ? &subject->windowed : &subject->whole;
    Rendered shown =
        render(question->output, question->format, subject->columns, question->database, ask(question, sql->rows));
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_string_printf(remarks, "run %ld: %ld of %ld %s shown", question->run, shown.rows, ask_count(question, sql->count),
                    subject->noun);
    if (shown.has_estimates)
        g_string_append(remarks, "; ~ is an estimate");
    if (shown.rows == 0 && !question->window.is_set)
        g_string_append(remarks, "; was the program built with 'profctl flags'?");
    describe_run(question, remarks);
    if (!database_check(question->database, error))
        return false;
    remark("%s", remarks->str);
    return true;
}

bool answer_top_functions(Question *question, GError **error) { return answer(question, &functions, error); }

bool answer_stacks(Question *question, GError **error) { return answer(question, &stacks, error); }

bool answer_runs(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Run", "id", CELL_NUMBER, NULL},
        {"Started", "started_at", CELL_TEXT, NULL},
        {"Duration", "duration_ns", CELL_DURATION, NULL},
        {"Exit", "outcome", CELL_NUMBER, NULL},
        {"Dropped", "dropped_events", CELL_NUMBER, NULL},
        {"Label", "label", CELL_TEXT, NULL},
        {"Command", "command", CELL_TEXT, NULL},
        {0},
    };
#define LATEST_RUNS " FROM (SELECT * FROM runs WHERE ?1 IN (0, id) ORDER BY id DESC LIMIT ?5) ORDER BY id"
    const char *sql =
        question->format != FORMAT_TABLE
            ? "SELECT *" LATEST_RUNS
            : "SELECT *, CASE WHEN ended_at IS NULL THEN 'running' WHEN incomplete THEN"
              " coalesce(exit_status || ', ', '') || 'incomplete' ELSE exit_status END AS outcome" LATEST_RUNS;
    Rendered shown = render(question->output, question->format, columns, question->database, ask(question, sql));
    int64_t count = ask_count(question, "SELECT count(*) FROM runs WHERE ?1 IN (0, id)");
    if (!database_check(question->database, error))
        return false;
    if (count == 0)
        remark("no runs yet; run 'profctl record -- COMMAND'");
    else if (shown.rows < count)
        remark("the latest %ld of %ld runs shown", shown.rows, count);
    return true;
}
