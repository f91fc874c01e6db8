#include "client/profctl/analysis/diff/named.h"
#include "client/profctl/analysis/diff/remote.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/diff/print.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/common/option.h"

typedef struct {
    char *metric, *time, *threshold, *pattern, *limit, *format, *databases[2];
    char *from;
    RunChoice both; /* its tags and window */
    ServerAccess access;
} Options;

static void options_clear(Options *options) {
    char *all[] = {options->metric, options->time,         options->threshold,    options->pattern, options->limit,
                   options->format, options->databases[0], options->databases[1], options->from};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_free(all[i]);
    run_choice_clear(&options->both);
    server_access_clear(&options->access);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

typedef struct {
    Criteria criteria;
    Format format;
    int64_t limit; /* as print_changes() takes it */
} Request;

static bool parse(Options *options, int *argc, char ***argv, Settings *settings, GError **error) {
    GOptionEntry entries[] = {
        {"metric", 0, 0, G_OPTION_ARG_STRING, &options->metric,
         "What to compare: self (the default), total, calls, cpu, " NAMED_PEAK_RSS
         ", or a metric such as allocated_bytes",
         "NAME"},
        {"time", 0, 0, G_OPTION_ARG_STRING, &options->time,
         "work (the default) leaves out idle time, wall includes it, and cpu has no waits", "work|wall|cpu"},
        {"fail-above", 0, 0, G_OPTION_ARG_STRING, &options->threshold,
         "Exit with 3 on a rise beyond both this and the noise", "PERCENT"},
        {"match", 0, 0, G_OPTION_ARG_STRING, &options->pattern, "Only functions like 'cache_*' or 'parser.c:*'",
         "PATTERN"},
        {"limit", 0, 0, G_OPTION_ARG_STRING, &options->limit,
         "At most N functions; 0 for all (default: 20 in a table, else all)", "N"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &options->format, "CSV and JSON have more columns, in nanoseconds",
         "table|csv|json"},
        {"db-a", 0, 0, G_OPTION_ARG_FILENAME, &options->databases[0], "Take A from this database", "FILE"},
        {"db-b", 0, 0, G_OPTION_ARG_FILENAME, &options->databases[1], "Take B from this database", "FILE"},
        {"from", 0, 0, G_OPTION_ARG_STRING, &options->from, "Take both from ClickHouse", "URL"},
        {"tag", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->both.tags,
         "With --from: only runs with this tag, or host=NAME", "NAME=VALUE"},
        RUN_CHOICE_WINDOW_OPTIONS(&options->both),
        SERVER_ACCESS_OPTIONS(&options->access),
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {.synopsis = "A B",
                   .summary =
                       "Shows what changed from A to B. Several runs on a side show the noise.\n"
                       "Each is a run's id, a label, or tags like version=1.4,host=web*.\n"
                       "Each may have a time window, like 'web@03:00..03:10'; they are then compared per second.",
                   .options = entries};
    return command_parse(&usage, argc, argv, settings, error) &&
           (*argc == 3 || fail_usage(error, "give two run ids or labels, the old and the new;"
                                            " 'profctl query runs' lists them"));
}

/* Without its sign, 0.1 could mean a tenth as well. */
static bool parse_threshold(const char *text, double *share, GError **error) {
    char *end;
    *share = g_ascii_strtod(text, &end) / 100;
    if (end > text && isfinite(*share) && *share >= 0 && (g_str_equal(end, "%") || (!*end && *share == 0)))
        return true;
    return fail_usage(error, "--fail-above cannot be '%s'; give a percentage, such as 10%%", text);
}

static bool choose_metric(const Options *options, Criteria *criteria, GError **error) {
    static const char *const times[] = {
        [COMPARED_WORK] = "work", [COMPARED_WALL] = "wall", [COMPARED_CPU] = "cpu", NULL};
    int time;
    if (!option_choice("--time", options->time, times, &time, error))
        return false;
    bool is_cpu = g_strcmp0(options->metric, "cpu") == 0;
    criteria->time = time;
    diff_choose_metric(criteria, options->metric);
    Metric metric = criteria->metric;
    if (options->time && (is_cpu ? time != COMPARED_CPU : metric != METRIC_SELF && metric != METRIC_TOTAL))
        return fail_usage(error, "--time goes with --metric self or total, and not with '%s'", options->metric);
    if (metric == METRIC_NAMED && options->from)
        return fail_usage(error, "with --from, --metric cannot be '%s'; choose self, total, calls or cpu",
                          options->metric);
    return true;
}

static bool shape_request(const Options *options, Request *request, GError **error) {
    if (options->from && (options->databases[0] || options->databases[1]))
        return fail_usage(error, "--from gives both sides; drop --db-a and --db-b");
    if (!options->from && (options->both.tags || options->access.credentials_path || options->access.authority_path))
        return fail_usage(error, "--tag, --credentials and --ca-file are for a server; name one with --from");
    *request = (Request){.criteria = {.pattern = options->pattern, .threshold = NAN}, .limit = PRINT_USUAL_ROWS};
    return format_parse(options->format, &request->format, error) &&
           choose_metric(options, &request->criteria, error) &&
           option_limit("--limit", options->limit, "rows", &request->limit, error) &&
           (!options->threshold || parse_threshold(options->threshold, &request->criteria.threshold, error));
}

static int answer(const Origin origins[2], const Request *request, GError **error) {
    g_auto(Diff) diff = {0};
    if (!diff_load(&diff, origins, &request->criteria, error))
        return 1;
    if (!diff.changes->len) /* or a mistyped name would pass every gate */
        return fail(error, "no function matches '%s'; put * around a part of a name", request->criteria.pattern);
    if (!print_changes(&diff, request->limit, request->format, error))
        return 1;
    print_summary(&diff);
    if (isnan(request->criteria.threshold))
        return 0;
    Gate gate = gate_decide(&diff);
    print_gate(&diff, &gate);
    return (int)gate.result;
}

static bool open_on_server(Origin origins[2], const Options *options, char **texts, Metric metric, GError **error) {
    g_autoptr(Server) server = server_open(options->from, &options->access, error);
    Selection both = {.tags = options->both.tags, .since = options->both.since, .until = options->both.until};
    return server && remote_open_side(&origins[0], server, &both, texts[0], metric, error) &&
           remote_open_side(&origins[1], server, &both, texts[1], metric, error);
}

static bool open_here(Origin origins[2], const Options *options, char **texts, const Settings *settings,
                      GError **error) {
    return origin_open(&origins[0], settings, options->databases[0], texts[0], &options->both, error) &&
           origin_open(&origins[1], settings, options->databases[1], texts[1], &options->both, error);
}

int verb_diff(int argc, char **argv, GError **error) {
    g_auto(Options) options = {0};
    g_auto(Settings) settings = {0};
    Request request;
    if (!parse(&options, &argc, &argv, &settings, error) || !shape_request(&options, &request, error))
        return 1;
    Origin origins[2] = {0};
    bool is_open = options.from ? open_on_server(origins, &options, argv + 1, request.criteria.metric, error)
                                : open_here(origins, &options, argv + 1, &settings, error);
    for (int i = 0; is_open && i < 2; i++)
        if (!options.metric && !options.time && side_has_only_counts(origins[i].database, origins[i].runs))
            request.criteria.metric = METRIC_CALLS;
    int status = is_open ? answer(origins, &request, error) : 1;
    origin_clear(&origins[0]);
    origin_clear(&origins[1]);
    return status;
}
