#include "client/profctl/record/advice.h"

#include "client/profctl/command.h"
#include "client/profctl/flags.h"
#include "client/profctl/query/names.h"

enum { NOTABLE_PERCENT = 10, NOTABLE_MS = 20, ENOUGH_PERCENT = 80 };

void advise_on_missing_hooks(const Question *question) {
    if (question_count(question, "SELECT count(calls) FROM function_stats WHERE run_id = ?1"))
        return;
    g_autofree char *flags = flags_for(&(Wishes){0}, NULL);
    remark("No calls were counted: nothing that ran was instrumented. For exact counts, build with 'profctl flags':");
    remark("  %s", flags);
}

/* Nearly all of the hooks' time goes to counted calls, and those cost alike. */
void advise_on_overhead(const Question *question) {
    int64_t percent = question_count(
        question, sql_format("SELECT round(100 * overhead_ns / (overhead_ns + (SELECT total(coalesce(cpu_self_ns, self_ns))"
                             " FROM function_stats WHERE run_id = ?1))) FROM runs WHERE id = ?1 AND overhead_ns > %de6",
                             NOTABLE_MS));
    if (percent < NOTABLE_PERCENT)
        return;
    sqlite3_stmt *row = question_ask(question, "SELECT function, 100.0 * calls / sum(calls) OVER () FROM function_stats"
                                               " WHERE run_id = ?1 AND calls ORDER BY calls DESC, function LIMIT 5");
    g_autoptr(GString) names = g_string_new(NULL), name = g_string_new(NULL);
    double share = 0;
    while (database_next_row(question->database, row)) {
        if (share >= ENOUGH_PERCENT)
            continue;
        name_shorten((const char *)sqlite3_column_text(row, 0), 0, name);
        g_string_append_printf(names, "%s%s", names->len ? "," : "", name->str);
        share += sqlite3_column_double(row, 1);
    }
    g_autofree char *list = g_regex_match_simple("^[\\w:,]*$", names->str, 0, 0) ? g_strdup(names->str) : g_shell_quote(names->str);
    remark("The hooks took about %ld%% of the time, and %.0f%% of that went to %s.", percent, share, names->str);
    remark("  To leave those out, mark them PROFSHIM_SKIP from profshim.h, or beside gcc's -finstrument-functions add");
    remark("  -finstrument-functions-exclude-function-list=%s", list);
}
