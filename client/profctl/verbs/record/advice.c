#include "client/profctl/verbs/record/advice.h"

#include "client/profctl/analysis/overhead.h"
#include "client/profctl/analysis/program_kind.h"
#include "client/profctl/verbs/record/advice.sql.h"
#include "schema/common/shorten.h"
#include "schema/wire/environment.h"

enum { NOTABLE_NS = 20000000, FEW_SAMPLES = 50 };
#define LEAST_SAMPLES "5"
static const double NOTABLE_SHARE = 0.1, ENOUGH_CALLS = 0.8;

int64_t advice_least_sampled_ns(const Question *question) {
    return question_count(question, sql_fill(sql_time_of_samples, "count", LEAST_SAMPLES));
}

void advise_on_few_samples(const Question *question) {
    int64_t samples = question_count(question, sql_samples);
    if (!question->least_sampled_ns && samples > 0 && samples < FEW_SAMPLES)
        remark("Under %d samples were taken, so times on a core are mostly chance; run for longer, or raise --rate.",
               FEW_SAMPLES);
}

void advise_on_preemption(const Question *question) {
    for (sqlite3_stmt *row = question_ask(question, sql_preemption); database_next_row(question->database, row);) {
        double preempted_ns = sqlite3_column_double(row, 0);
        if (preempted_ns > NOTABLE_NS && preempted_ns > NOTABLE_SHARE * sqlite3_column_double(row, 1))
            remark(
                "Preempted time went to waiting for a core; 'profctl query top functions --time cpu' leaves it out.");
    }
}

void advise_on_commands(const Question *question) {
    int64_t processes = question_count(question, sql_processes_that_share_the_work);
    if (processes)
        remark("%ld processes ran; 'profctl query top commands' shows which took the time.", processes);
}

void advise_on_jit_code(const Question *question) {
    const char *command = program_way_to_name_jit_code(question);
    if (command)
        remark("[unknown] is code that was compiled while it ran. To see its names, run '%s'.", command);
}

void advise_on_missing_hooks(const Question *question) {
    const char *ways = program_ways_to_count(question);
    if (ways)
        remark("No calls were counted. To count them, add %s.", ways);
}

typedef struct {
    GString *names; /* with commas between, as gcc takes them */
    double share;   /* of all calls */
    bool is_fortran, has_gcc_function_hooks;
} MostCalled;

static MostCalled find_most_called(const Question *question) {
    MostCalled most = {.names = g_string_new(NULL)};
    g_autoptr(GString) name = g_string_new(NULL);
    for (sqlite3_stmt *row = question_ask(question, sql_most_called); database_next_row(question->database, row);) {
        if (most.share >= ENOUGH_CALLS)
            continue;
        if (!most.names->len) {
            most.is_fortran = sqlite3_column_int(row, 2);
            most.has_gcc_function_hooks = program_has_gcc_function_hooks((const char *)sqlite3_column_text(row, 3));
        }
        name_shorten((const char *)sqlite3_column_text(row, 0), 0, name);
        g_string_append_printf(most.names, "%s%s", most.names->len ? "," : "", name->str);
        most.share += sqlite3_column_double(row, 1);
    }
    return most;
}

/* The budget bounds the cost of timing, so what is left grows with the number of calls. */
void advise_on_overhead(const Question *question, bool is_traced) {
    double cost = overhead_share(question->database, question->run);
    if (cost < NOTABLE_SHARE || question_count(question, sql_overhead) < NOTABLE_NS)
        return;
    if (!is_traced && question_count(question, sql_has_filters)) { /* so that the most called are not known */
        remark("The hooks took about %.0f%% of the running time. A filter hides a function, but its hooks still run.",
               100 * cost);
        remark("  To remove them, compile only the files that matter with the flags from 'profctl flags'.");
        return;
    }
    MostCalled most = find_most_called(question);
    g_autofree char *names = g_string_free(most.names, FALSE);
    g_autofree char *list = g_regex_match_simple("^[\\w:,]*$", names, 0, 0) ? g_strdup(names) : g_shell_quote(names);
    g_auto(GStrv) each = g_strsplit(names, ",", 0);
    g_autofree char *spaced = g_strjoinv(", ", each);
    remark("The %s took about %.0f%% of the running time, and %.0f%% of the calls were of %s.",
           is_traced ? "probes" : "hooks", 100 * cost, 100 * most.share, spaced);
    if (g_getenv(WIRE_OVERHEAD_VARIABLE))
        remark("  With a lower --overhead, more of them are only counted, which costs far less than timing them.");
    if (is_traced)
        remark("  To leave those out, choose the functions that matter with --trace=PATTERN.");
    else if (most.has_gcc_function_hooks)
        remark("  To leave those out, compile with -finstrument-functions-exclude-function-list=%s", list);
    else if (most.is_fortran)
        remark("  To leave those out, compile their files without the flags from 'profctl flags'.");
    else
        remark("  To leave those out, mark them PROFSHIM_SKIP, from profshim.h.");
}
