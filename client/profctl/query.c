#include "client/profctl/command.h"
#include "client/profctl/query/subjects.h"
#include "client/profctl/verbs.h"

enum { TABLE_ROWS = 20 };

typedef struct {
    const char *name, *summary;
    bool (*answer)(Question *question, GError **error);
    bool is_of_one_run;
} SubjectRow;

static const SubjectRow subjects[] = {
    {"top functions", "The functions that took the most time", answer_top_functions, true},
    {"stacks", "The same by chain of callers, as in main;outer;leaf", answer_stacks, true},
    {"runs", "What has been recorded", answer_runs, false},
};

typedef struct {
    char *run, *sort, *limit, *format, *since, *until;
} Options;

static void options_clear(Options *options) {
    char *all[] = {options->run, options->sort, options->limit, options->format, options->since, options->until};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_free(all[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse(Options *options, int *argc, char ***argv, Settings *settings, GError **error) {
    GOptionEntry entries[] = {
        {"run", 0, 0, G_OPTION_ARG_STRING, &options->run, "Which run (default: the latest)", "ID|LABEL"},
        {"sort", 0, 0, G_OPTION_ARG_STRING, &options->sort, "What to rank by (default: self)", "self|total|calls"},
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

static const SubjectRow *find_subject(int argc, char **argv, GError **error) {
    argv[argc] = NULL;
    g_autofree char *name = g_strjoinv(" ", argv + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++)
        if (g_str_equal(name, subjects[i].name))
            return &subjects[i];
    (void)fail_usage(error, "%s%s%s; ask for 'top functions', 'stacks' or 'runs'",
                     *name ? "unknown subject '" : "no subject", name, *name ? "'" : "");
    return NULL;
}

/* The first choice is the default. Returns -1 with an error for none of them. */
static int choose(const char *option, const char *given, const char *const choices[3], GError **error) {
    for (int i = 0; i < 3; i++)
        if (!given || g_str_equal(given, choices[i]))
            return i;
    (void)fail_usage(error, "--%s cannot be '%s'; choose %s, %s or %s", option, given, choices[0], choices[1],
                     choices[2]);
    return -1;
}

static bool shape_question(const Options *options, Question *question, GError **error) {
    static const char *const formats[] = {[FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"};
    static const char *const sorts[] = {"self", "total", "calls"};
    int format = choose("format", options->format, formats, error);
    int sort = format < 0 ? -1 : choose("sort", options->sort, sorts, error);
    if (sort < 0)
        return false;
    guint64 limit = format == FORMAT_TABLE ? TABLE_ROWS : 0;
    if (options->limit && !g_ascii_string_to_unsigned(options->limit, 10, 0, INT64_MAX, &limit, NULL))
        return fail_usage(error, "--limit cannot be '%s'; give a number of rows, or 0 for all", options->limit);
    *question =
        (Question){.output = stdout, .format = format, .sort = sorts[sort], .limit = limit ? (int64_t)limit : -1};
    return true;
}

int verb_query(int argc, char **argv, GError **error) {
    g_auto(Options) options = {0};
    g_auto(Settings) settings = {0};
    Question question;
    const SubjectRow *subject =
        parse(&options, &argc, &argv, &settings, error) ? find_subject(argc, argv, error) : NULL;
    if (!subject || !shape_question(&options, &question, error))
        return 1;
    if (!subject->is_of_one_run && (options.since || options.until || options.sort))
        return fail_usage(error, "'%s' takes no --since, --until or --sort", subject->name);
    g_autoptr(Database) database = question.database = command_open_database(&settings, false, error);
    if (!database)
        return 1;
    database_run(database, "BEGIN"); /* so that rows and remarks are of one moment */
    if ((subject->is_of_one_run || options.run) && !(question.run = command_find_run(database, options.run, error)))
        return 1;
    return !(window_choose(database, question.run, options.since, options.until, &question.window, error) &&
             subject->answer(&question, error));
}
