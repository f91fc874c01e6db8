#include "client/profctl/command.h"
#include "client/profctl/query/subjects.h"
#include "client/profctl/verbs.h"

enum { TABLE_ROWS = 20 };
enum { TAKES_SORT = 1, TAKES_TIMES = 2, TAKES_INLINED = 4, TAKES_EVENT = 8, IS_OF_ALL_RUNS = 16 };

typedef struct {
    const char *name, *summary;
    bool (*answer)(Question *question, GError **error);
    unsigned traits;
} Subject;

static const Subject subjects[] = {
    {"top functions", "The functions that took the most time", answer_top_functions,
     TAKES_SORT | TAKES_TIMES | TAKES_INLINED},
    {"stacks", "The same by chain of callers, as in main;outer;leaf", answer_stacks, TAKES_SORT | TAKES_TIMES},
    {"lines", "The source lines that were sampled most", answer_lines, 0},
    {"counters", "Page faults, switches, cache misses and IPC by function", answer_counters, 0},
    {"samples", "One event's samples by function", answer_samples, TAKES_SORT | TAKES_EVENT},
    {"runs", "What has been recorded", answer_runs, IS_OF_ALL_RUNS},
};

typedef struct {
    char *run, *sort, *time, *event, *limit, *format, *since, *until;
    gboolean inlined;
} Options;

static void options_clear(Options *options) {
    char *all[] = {options->run,   options->sort,   options->time,  options->event,
                   options->limit, options->format, options->since, options->until};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_free(all[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse(Options *options, int *argc, char ***argv, Settings *settings, GError **error) {
    GOptionEntry entries[] = {
        {"run", 0, 0, G_OPTION_ARG_STRING, &options->run, "Which run (default: the latest)", "ID|LABEL"},
        {"sort", 0, 0, G_OPTION_ARG_STRING, &options->sort, "What to rank by (default: self)", "self|total|calls"},
        {"time", 0, 0, G_OPTION_ARG_STRING, &options->time, "All time, that on a core, or that off it (default: wall)",
         "wall|cpu|wait"},
        {"inlined", 0, 0, G_OPTION_ARG_NONE, &options->inlined,
         "Give sampled self time to inlined functions, not their hosts", NULL},
        {"event", 0, 0, G_OPTION_ARG_STRING, &options->event, "Whose samples (default: the event that measured time)",
         "NAME"},
        {"limit", 0, 0, G_OPTION_ARG_STRING, &options->limit,
         "At most N rows; 0 for all (default: 20 in a table, else all)", "N"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &options->format, "CSV and JSON have all columns, in nanoseconds",
         "table|csv|json"},
        {"since", 0, 0, G_OPTION_ARG_STRING, &options->since,
         "From 90s into the run, -5m before its end, or an ISO 8601 time", "TIME"},
        {"until", 0, 0, G_OPTION_ARG_STRING, &options->until, "Up to this time, written in the same way", "TIME"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GString) summary = g_string_new("Answers from the database, also while the program runs.\n\nSubjects:");
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++)
        g_string_append_printf(summary, "\n  %-15s%s", subjects[i].name, subjects[i].summary);
    return command_parse(&(Usage){.synopsis = "SUBJECT", .summary = summary->str, .options = entries}, argc, argv,
                         settings, error);
}

static const Subject *find_subject(int argc, char **argv, GError **error) {
    argv[argc] = NULL;
    g_autofree char *name = g_strjoinv(" ", argv + 1);
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++) {
        if (g_str_equal(name, subjects[i].name))
            return &subjects[i];
        g_string_append_printf(known, "%s'%s'",
                               i == 0                           ? ""
                               : i + 1 < G_N_ELEMENTS(subjects) ? ", "
                                                                : " or ",
                               subjects[i].name);
    }
    if (*name)
        (void)fail_usage(error, "unknown subject '%s'; ask for %s", name, known->str);
    else
        (void)fail_usage(error, "no subject; ask for %s", known->str);
    return NULL;
}

static bool check_options(const Subject *subject, const Options *options, GError **error) {
    const struct {
        const char *name;
        bool is_given;
        unsigned trait;
    } all[] = {{"sort", options->sort, TAKES_SORT},    {"time", options->time, TAKES_TIMES},
               {"since", options->since, TAKES_TIMES}, {"until", options->until, TAKES_TIMES},
               {"event", options->event, TAKES_EVENT}, {"inlined", options->inlined, TAKES_INLINED}};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i].is_given && !(subject->traits & all[i].trait))
            return fail_usage(error, "'%s' takes no --%s; see 'profctl query --help'", subject->name, all[i].name);
    if (options->inlined &&
        (options->since || options->until || (options->time && !g_str_equal(options->time, "wall"))))
        return fail_usage(error,
                          "--inlined is for a whole run's wall time; 'query stacks' shows inlined functions too");
    return true;
}

/* The first choice is the default. */
static bool choose(const char *option, const char *given, const char *const choices[3], int *choice, GError **error) {
    for (*choice = 0; *choice < 3; ++*choice)
        if (!given || g_str_equal(given, choices[*choice]))
            return true;
    return fail_usage(error, "--%s cannot be '%s'; choose %s, %s or %s", option, given, choices[0], choices[1],
                      choices[2]);
}

static bool shape_question(const Options *options, Question *question, GError **error) {
    static const char *const formats[] = {[FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"};
    static const char *const sorts[] = {[SORT_SELF] = "self", [SORT_TOTAL] = "total", [SORT_CALLS] = "calls"};
    static const char *const times[] = {[TIME_WALL] = "wall", [TIME_CPU] = "cpu", [TIME_WAIT] = "wait"};
    int format, sort, time;
    if (!choose("format", options->format, formats, &format, error) ||
        !choose("sort", options->sort, sorts, &sort, error) || !choose("time", options->time, times, &time, error))
        return false;
    guint64 limit = format == FORMAT_TABLE ? TABLE_ROWS : 0;
    if (options->limit && !g_ascii_string_to_unsigned(options->limit, 10, 0, INT64_MAX, &limit, NULL))
        return fail_usage(error, "--limit cannot be '%s'; give a number of rows, or 0 for all", options->limit);
    *question = (Question){.output = stdout,
                           .format = format,
                           .limit = limit ? (int64_t)limit : -1,
                           .sort = sort,
                           .time = time,
                           .splits_inlined = options->inlined,
                           .event = options->event};
    return true;
}

int verb_query(int argc, char **argv, GError **error) {
    g_auto(Options) options = {0};
    g_auto(Settings) settings = {0};
    Question question;
    const Subject *subject = parse(&options, &argc, &argv, &settings, error) ? find_subject(argc, argv, error) : NULL;
    if (!subject || !check_options(subject, &options, error) || !shape_question(&options, &question, error))
        return 1;
    g_autoptr(Database) database = question.database = command_open_database(&settings, false, error);
    if (!database)
        return 1;
    database_run(database, "BEGIN"); /* so that rows and remarks are of one moment */
    if ((options.run || !(subject->traits & IS_OF_ALL_RUNS)) &&
        !(question.run = command_find_run(database, options.run, error)))
        return 1;
    return !(window_choose(database, question.run, options.since, options.until, &question.window, error) &&
             subject->answer(&question, error));
}
