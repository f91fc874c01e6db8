#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/analysis/sum/metrics.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/options.h"
#include "client/profctl/verbs/query/query.sql.h"
#include "client/profctl/verbs/query/remote.h"
#include "client/profctl/verbs/verbs.h"

#define MEMORY_SORTS "allocated|allocations|peak|live|growth"

static const Subject subjects[] = {
    {"top functions", "The functions that took the most time", answer_top_functions,
     TAKES_FILTERS | TAKES_TIME | TAKES_METRIC | TAKES_INLINED | TAKES_BY | TAKES_FROM, "self|total|calls|growth"},
    {"top commands", "The commands that took the most CPU time, with their arguments", answer_top_commands,
     TAKES_WINDOW, NULL},
    {"top modules", "Self time by executable and library, and in the kernel", answer_top_modules,
     TAKES_FILTERS | TAKES_TIME | TAKES_METRIC | TAKES_FROM, "self|calls|growth"},
    {"stacks", "The chains of callers that took the most time, as in main;outer;leaf", answer_stacks,
     TAKES_FILTERS | TAKES_TIME | TAKES_METRIC | TAKES_BY | TAKES_FROM, "self|total|calls|growth"},
    {"tree", "The stacks as a tree, or all that ran beneath a function", answer_tree,
     TAKES_FUNCTION | TAKES_FILTERS | TAKES_TIME | TAKES_METRIC | TAKES_DEPTH, "total|calls"},
    {"callers", "Who called it, and from which line", answer_callers,
     NEEDS_FUNCTION | TAKES_FILTERS | TAKES_TIME | TAKES_METRIC, "total|calls"},
    {"callees", "Whom it called, and from which line", answer_callees,
     NEEDS_FUNCTION | TAKES_FILTERS | TAKES_TIME | TAKES_METRIC, "total|calls"},
    {"threads", "Each thread's time and calls", answer_threads, TAKES_FILTERS | TAKES_TIME, "total|calls"},
    {"timeline", "CPU use by the clock, and when it was unusual", answer_timeline, TAKES_WINDOW | CHOOSES_RUNS, NULL},
    {"memory", "Who allocated, held the peak and holds memory still; without --heap, the RSS", answer_memory,
     TAKES_NAMES | TAKES_WINDOW | SHOWS_NO_STACKS, MEMORY_SORTS},
    {"memory stacks", "The same by chain of callers", answer_memory_stacks, TAKES_FUNCTION | TAKES_NAMES | TAKES_WINDOW,
     MEMORY_SORTS},
    {"memory lines", "The same by source line", answer_memory_lines, TAKES_FUNCTION | TAKES_NAMES | TAKES_WINDOW,
     MEMORY_SORTS},
    {"memory sizes", "How many blocks of each size were allocated", answer_memory_sizes,
     TAKES_FUNCTION | TAKES_NAMES | TAKES_WINDOW, NULL},
    {"memory growth", "RSS and live bytes over time", answer_memory_growth, TAKES_WINDOW | CHOOSES_RUNS, NULL},
    {"memory processes", "Each process's RSS and peak, and its heap's exact totals", answer_memory_processes,
     TAKES_WINDOW | SHOWS_NO_STACKS, NULL},
    {"latency", "Percentiles of the calls' durations, and a function's histogram", answer_latency,
     TAKES_FUNCTION | TAKES_NAMES | TAKES_BUCKETS | TAKES_WINDOW, "p50|p99|max|calls"},
    {"slow", "Single calls that took far longer than is typical", answer_slow,
     TAKES_FUNCTION | TAKES_FILTERS | IS_OF_ONE_RUN, NULL},
    {"locks", "The locks that were waited for, and what their holders did", answer_locks, TAKES_NAMES | TAKES_WINDOW,
     NULL},
    {"values", "The numbers that the program gave to profshim_value()", answer_values, TAKES_MATCH, NULL},
    {"common values", "The commonest values at comparisons, divisions and profshim_value()", answer_common_values,
     TAKES_FUNCTION | TAKES_NAMES, "count|source"},
    {"lines", "The source lines that ran, or were sampled, most", answer_lines,
     IS_OF_CODE | TAKES_METRIC | TAKES_INLINED, "count|self|source"},
    {"blocks", "How often each basic block ran", answer_blocks, IS_OF_CODE, "count|source"},
    {"jumps", "How often one block followed another", answer_jumps, IS_OF_CODE, "count|source"},
    {"branches", "Taken and not taken, for conditions and the operands of && and ||", answer_branches, IS_OF_CODE,
     "count|source"},
    {"cases", "The values that each switch had", answer_cases, IS_OF_CODE, "count|source"},
    {"targets", "Where each switch and computed goto went", answer_targets, IS_OF_CODE, "count|source"},
    {"loops", "Entries, iterations, and least and most trips", answer_loops, IS_OF_CODE, "count|source"},
    {"call sites", "Calls entered against calls returned", answer_call_sites, IS_OF_CODE, "count|source"},
    {"indirect calls", "The targets of each call through a pointer", answer_indirect_calls,
     TAKES_FUNCTION | TAKES_NAMES, "count|source"},
    {"trace", "The last blocks that each thread ran", answer_trace, TAKES_FUNCTION | TAKES_NAMES | IS_OF_ONE_RUN, NULL},
    {"counters", "Page faults, switches, cache misses and IPC by function", answer_counters, TAKES_NAMES, NULL},
    {"samples", "One event's samples by function", answer_samples, TAKES_NAMES | TAKES_EVENT, "self|total|calls"},
    {"checkpoints", "What each checkpoint of an adjoint program costs and saves", answer_checkpoints, TAKES_MATCH,
     NULL},
    {"probes", "Which functions --trace could time, only count, or not touch, and why", answer_probes,
     TAKES_MATCH | IS_OF_ONE_RUN, NULL},
    {"runs", "What has been recorded", answer_runs, IS_OF_ALL_RUNS | TAKES_FROM | TAKES_WINDOW, NULL},
};

static char *summarize(void) {
    GString *summary = g_string_new("Answers from the database, also while the program runs.\n\nSubjects:");
    for (const Subject *subject = subjects; subject < subjects + G_N_ELEMENTS(subjects); subject++) {
        const char *argument = subject->traits & NEEDS_FUNCTION   ? " FUNCTION"
                               : subject->traits & TAKES_FUNCTION ? " [FUNCTION]"
                                                                  : "";
        g_autofree char *synopsis = g_strconcat(subject->name, argument, NULL);
        g_string_append_printf(summary, "\n  %-27s%s", synopsis, subject->summary);
    }
    g_string_append(summary, "\n\nFUNCTION is a name, FILE:NAME or MODULE:NAME, and may have a *.\nA C++ name needs no "
                             "namespace, template arguments or parameters.");
    return g_string_free(summary, FALSE);
}

/* Moves `words` past the subject's. One that begins with another's name is listed after it, and wins. */
static const Subject *find_subject(char ***words, GError **error) {
    g_autofree char *line = g_strjoinv(" ", *words);
    g_autoptr(GString) known = g_string_new(NULL);
    const Subject *found = NULL;
    char **given = *words;
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (char **word = given; *word; g_string_append_c(name, ' '))
            if (g_str_equal(g_string_append(name, *word++)->str, subjects[i].name)) {
                *words = word;
                found = &subjects[i];
            }
        g_string_append_printf(known, "%s'%s'",
                               i == 0                           ? ""
                               : i + 1 < G_N_ELEMENTS(subjects) ? ", "
                                                                : " or ",
                               subjects[i].name);
    }
    if (found)
        return found;
    if (*line)
        (void)fail_usage(error, "unknown subject '%s'; ask for %s", line, known->str);
    else
        (void)fail_usage(error, "no subject; ask for %s", known->str);
    return NULL;
}

static bool check_arguments(const Subject *subject, char **words, GError **error) {
    if (!words[0])
        return !(subject->traits & NEEDS_FUNCTION) ||
               fail_usage(error, "name a function, as in 'profctl query %s main'", subject->name);
    if (!(subject->traits & (TAKES_FUNCTION | NEEDS_FUNCTION)))
        return fail_usage(error, "'%s' takes no FUNCTION such as '%s'; %s", subject->name, words[0],
                          subject->traits & TAKES_MATCH ? "choose rows with --match" : "see 'profctl query --help'");
    return !words[1] ||
           fail_usage(error, "'%s' takes one FUNCTION; put quotes around a name with spaces", subject->name);
}

static int64_t find_run(const Subject *subject, const Options *options, const Question *question, GError **error) {
    Database *database = question->database;
    int64_t process_run = question->filter.pid && !run_choice_is_set(&options->runs)
                              ? question_count(question, sql_latest_run_of_process)
                              : 0;
    RunChoice choice = options->runs;
    if (process_run && !question->has_window)
        return process_run;
    /* A watched process lives through many runs. */
    sqlite3_stmt *row = database_query(database, sql_label_if_watched, sql_named(":run", SQL_INT(process_run)));
    while (database_next_row(database, row))
        choice.run = (char *)sql_lasting_text(row, 0);
    choice.sum |= options->by != NULL;
    int64_t run = run_choice_open(&choice, database, error);
    if (run == RUN_SUM && !question->has_window && subject->traits & IS_OF_ONE_RUN)
        return fail_usage(error, "'%s' lists single events, which cannot be summed; name one run%s", subject->name,
                          subject->traits & TAKES_WINDOW ? ", or give --since" : "");
    return run;
}

static bool hide_other_runs(RunChoice choice, Database *database, GError **error) {
    if (!run_choice_is_set(&choice) && !run_choice_has_window(&choice))
        return true;
    if (!choice.run && (window_is_offset(choice.since) || window_is_offset(choice.until)))
        return fail_usage(error, "'runs' takes times such as 03:12 or '10m ago', and none that count from a run");
    choice.sum |= !choice.run || database_integer(database, sql_is_watch, sql_named(":label", SQL_TEXT(choice.run)));
    g_autoptr(GArray) ids = run_choice_list(&choice, database, error);
    g_autofree char *list = ids ? lookup_id_list(ids) : NULL;
    if (list)
        database_run(database, sql_fill(sql_hide_other_runs, "runs", list));
    return list;
}

static bool choose_runs_and_times(const Subject *subject, const Options *options, Question *question, GError **error) {
    Database *database = question->database;
    if (options->from) { /* whose database holds no others */
        question->run = subject->traits & IS_OF_ALL_RUNS ? 0 : RUN_SUM;
        return true;
    }
    database_run_script(database, sql_begin);
    if (subject->traits & TAKES_METRIC)
        metrics_cut_only(database, options->metric);
    if (subject->traits & SHOWS_NO_STACKS)
        metrics_cut_without_stacks(database);
    if (subject->traits & CHOOSES_RUNS)
        return true;
    return subject->traits & IS_OF_ALL_RUNS ? hide_other_runs(options->runs, database, error)
                                            : (question->run = find_run(subject, options, question, error)) != 0;
}

static bool ask(const Subject *subject, const Options *options, const char *function, Question question,
                GError **error) {
    Database *database = question.database;
    if (!choose_runs_and_times(subject, options, &question, error) ||
        (subject->traits & TAKES_METRIC &&
         !metric_choose(database, question.run, options->metric, &question.metric, error)) ||
        !filter_resolve(&question.filter, database, question.run, error))
        return false;
    g_autoptr(GArray) functions = function ? lookup_function(database, question.run, function, error) : NULL;
    question.functions = functions;
    if ((function && !functions) || !subject->answer(&question, error))
        return false;
    if (functions && functions->len > 1)
        remark("'%s' names %u functions; choose one by its whole name, or as FILE:FUNCTION", function, functions->len);
    return true;
}

int verb_query(int argc, char **argv, GError **error) {
    g_auto(Options) options = {0};
    g_auto(Settings) settings = {0};
    g_autofree char *summary = summarize();
    if (!options_parse(&options, summary, &argc, &argv, &settings, error))
        return 1;
    argv[argc] = NULL;
    char **words = argv + 1;
    const Subject *subject = find_subject(&words, error);
    if (subject && words[0] && g_str_equal(words[0], "--")) /* before a name that looks like an option */
        words++;
    Question question;
    if (!subject || !check_arguments(subject, words, error) ||
        !options_shape_question(&options, subject, &question, error))
        return 1;
    question.choice = &options.runs;
    if (settings.database_is_named && g_strcmp0(g_getenv("PROFD_DB"), settings.database_path))
        question.named_database = settings.database_path;
    g_autoptr(Database) database = question.database =
        options.from ? remote_open(&options, subject, question.time, error) : storage_open(&settings, false, error);
    return !(database && ask(subject, &options, words[0], question, error));
}
