#include "client/profctl/verbs/record/advice.h"

#include "client/profctl/analysis/names.h"
#include "client/profctl/verbs/common/flags.h"
#include "schema/wire/environment.h"

enum { NOTABLE_PERCENT = 10, NOTABLE_MS = 20, ENOUGH_PERCENT = 80, LEAST_SAMPLES = 5, FEW_SAMPLES = 50 };

int64_t advice_least_sampled_ns(const Question *question) {
    return question_count(question, sql_format("SELECT %de9 / sample_rate_hz FROM runs WHERE id = :run AND"
                                               " (SELECT count(calls) FROM function_stats WHERE run_id = :run)",
                                               LEAST_SAMPLES));
}

void advise_on_few_samples(const Question *question) {
    int64_t left_out = question_count(question, sql_format("SELECT count(*) FROM function_stats WHERE run_id = :run"
                                                           " AND calls IS NULL AND self_ns < %ld",
                                                           question->least_sampled_ns));
    int64_t samples = question_count(question, "SELECT samples FROM runs WHERE id = :run");
    if (left_out)
        remark("Functions without hooks that have under %d samples of their own are left out; 'profctl query top "
               "functions' has them.",
               LEAST_SAMPLES);
    else if (!question->least_sampled_ns && samples > 0 && samples < FEW_SAMPLES)
        remark("Under %d samples were taken, so times on a core are mostly chance; run for longer, or raise --rate.",
               FEW_SAMPLES);
}

/* In a program with threads, the first row is usually one that has nothing to do. */
void advise_on_waiting(const Question *question) {
    if (question_count(question, sql_format("SELECT blocked_self_ns > 0.9 * self_ns AND self_ns > %de6"
                                            " FROM function_stats WHERE run_id = :run ORDER BY self_ns DESC LIMIT 1",
                                            NOTABLE_MS)))
        remark("The first row is blocked; 'profctl query top functions --time cpu' ranks by time on a core.");
    else if (question_count(question,
                            sql_format("SELECT 100 * total(preempted_self_ns) > %d * total(self_ns) AND"
                                       " total(preempted_self_ns) > %de6 FROM function_stats WHERE run_id = :run",
                                       NOTABLE_PERCENT, NOTABLE_MS)))
        remark("Preempted time went to waiting for a core; 'profctl query top functions --time cpu' leaves it out.");
}

void advise_on_missing_hooks(const Question *question) {
    if (question_count(question, "SELECT count(calls) OR EXISTS (SELECT 1 FROM gaps WHERE run_id = :run"
                                 " AND missing = 'calls') FROM function_stats WHERE run_id = :run"))
        return;
    g_autofree char *flags = flags_for(&(Wishes){0}, NULL);
    remark(
        "No calls were counted. To count them with no rebuild, add --trace. Or build the program with the flags from");
    remark("'profctl flags --cc COMPILER', or with these, which cost more but suit any compiler:");
    remark("  %s", flags);
}

/* The budget bounds the cost of timing, so what is left grows with the number of calls. */
void advise_on_overhead(const Question *question, bool is_traced) {
    /* Their time includes waiting for a core, so the time that it is a share of must too. */
    int64_t percent = question_count(
        question, sql_format("SELECT min(100, round(100.0 * overhead_ns / iif(sample_event NOTNULL AND on_cpu_ns,"
                             " on_cpu_ns + (SELECT total(preempted_total_ns) FROM thread_stats WHERE run_id = :run),"
                             " overhead_ns + (SELECT total(self_ns) FROM function_stats WHERE run_id = :run))))"
                             " FROM runs WHERE id = :run AND overhead_ns > %de6",
                             NOTABLE_MS));
    if (percent < NOTABLE_PERCENT)
        return;
    sqlite3_stmt *row = question_ask(question, "SELECT function, 100.0 * calls / sum(calls) OVER () FROM function_stats"
                                               " WHERE run_id = :run AND calls ORDER BY calls DESC, function LIMIT 5");
    g_autoptr(GString) names = g_string_new(NULL), name = g_string_new(NULL);
    double share = 0;
    while (database_next_row(question->database, row)) {
        if (share >= ENOUGH_PERCENT)
            continue;
        name_shorten((const char *)sqlite3_column_text(row, 0), 0, name);
        g_string_append_printf(names, "%s%s", names->len ? "," : "", name->str);
        share += sqlite3_column_double(row, 1);
    }
    g_autofree char *list =
        g_regex_match_simple("^[\\w:,]*$", names->str, 0, 0) ? g_strdup(names->str) : g_shell_quote(names->str);
    remark("The %s took about %ld%% of the time, and %.0f%% of the calls were of %s.", is_traced ? "probes" : "hooks",
           percent, share, names->str);
    if (g_getenv(WIRE_OVERHEAD_VARIABLE))
        remark("  With a lower --overhead, more of them are only counted, which costs far less than timing them.");
    if (is_traced) {
        remark("  To leave those out, choose the functions that matter with --trace=PATTERN.");
        return;
    }
    remark("  To leave those out, mark them PROFSHIM_SKIP from profshim.h, or beside gcc's -finstrument-functions add");
    remark("  -finstrument-functions-exclude-function-list=%s", list);
}
