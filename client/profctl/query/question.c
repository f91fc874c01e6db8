#include "client/profctl/query/question.h"

#include "client/profctl/command.h"

sqlite3_stmt *question_ask(const Question *question, const char *sql) {
    return database_query(question->database, g_intern_string(sql), SQL_INT(question->run), SQL_TEXT(question->event),
                          SQL_INT(question->window.since_ns), SQL_INT(question->window.until_ns),
                          SQL_INT(question->limit));
}

int64_t question_count(const Question *question, const char *sql) {
    sqlite3_stmt *query = question_ask(question, sql);
    int64_t count = 0;
    while (database_next_row(question->database, query))
        count = sqlite3_column_int64(query, 0);
    return count;
}

bool question_is_sampled(const Question *question) {
    return question_count(question, "SELECT sample_event IS NOT NULL FROM runs WHERE id = ?1");
}

/* Each is said if its figure is above 0, which then takes the place of the %s. */
static const struct {
    const char *figure, *text;
    bool is_duration, is_of_whole_run;
} caveats[] = {
    {"overhead_ns", "totals include about %s in the hooks", true, true},
    {"(SELECT round(100 * total(self_ns * (calls IS NULL)) / total(self_ns)) FROM function_stats"
     " WHERE run_id = ?1 GROUP BY run_id HAVING count(calls))",
     "%s%% of the time was in code without hooks", false, true},
    {"iif(on_cpu_ns - sampled_cpu_ns > max(on_cpu_ns / 10, 20e6), on_cpu_ns - sampled_cpu_ns, 0)",
     "%s on a core was not sampled", true, true},
    {"lost_samples", "%s samples lost", false, false},
    {"cut_samples", "%s samples had stacks cut short", false, false},
    {"EXISTS (SELECT 1 FROM stacks WHERE run_id = ?1 AND parent_id = 0 AND function_id = 0 AND calls = 0 AND NOT "
     "sampled)",
     "too many stacks, so some are under [truncated]", false, false},
    {"dropped_events", "%s events dropped, which only call_log misses", false, false},
    {"uncounted_calls", "%s calls went uncounted for lack of memory", false, false},
    {"incomplete", "incomplete: a process ended unseen or damaged its region", false, false},
    {"ended_at IS NULL", "still running", false, false},
};

static void add_caveats(const Question *question, GString *remarks) {
    for (size_t i = 0; i < G_N_ELEMENTS(caveats); i++) {
        g_autofree char *sql = g_strdup_printf("SELECT %s FROM runs WHERE id = ?1", caveats[i].figure);
        int64_t figure = caveats[i].is_of_whole_run && question->window.is_set ? 0 : question_count(question, sql);
        if (figure <= 0)
            continue;
        g_autofree char *text = caveats[i].is_duration ? format_duration(figure) : g_strdup_printf("%ld", figure);
        g_string_append(remarks, "; ");
        g_string_append_printf(remarks, caveats[i].text, text);
    }
}

bool question_answer(const Question *question, const Listing *listing, GError **error) {
    Database *database = question->database;
    Rendered shown =
        render(question->output, question->format, listing->columns, database, question_ask(question, listing->rows));
    g_autofree char *count = g_strconcat("SELECT count(*) FROM ", listing->source, NULL);
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_string_printf(remarks, "run %ld: %ld of %ld %s shown", question->run, shown.rows, question_count(question, count),
                    listing->noun);
    if (shown.has_estimates)
        g_string_append(remarks, "; ~ is an estimate");
    if (shown.rows == 0 && !question->window.is_set && !question_is_sampled(question))
        g_string_append(remarks, "; was the program built with 'profctl flags'?");
    add_caveats(question, remarks);
    if (!database_check(database, error))
        return false;
    remark("%s", remarks->str);
    sqlite3_stmt *note = question_ask(question, "SELECT sampling_note FROM runs WHERE id = ?1 AND sampling_note != ''");
    while (database_next_row(database, note))
        remark("sampling: %s", (const char *)sqlite3_column_text(note, 0));
    return database_check(database, error);
}
