#include "client/profctl/analysis/clickhouse/fetch.h"
#include "client/profctl/analysis/diff/named.h"
#include "client/profctl/analysis/diff/remote.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/diff/print.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/common/option.h"

enum { TABLE_ROWS = 20 };

typedef struct {
    char *metric, *threshold, *pattern, *limit, *format, *databases[2];
    char *from;
    RunChoice both; /* its tags and window */
    ServerAccess access;
} Options;

static void options_clear(Options *options) {
    char *all[] = {options->metric, options->threshold,    options->pattern,      options->limit,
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
    int64_t limit; /* 0 for none */
} Request;

static bool parse(Options *options, int *argc, char ***argv, Settings *settings, GError **error) {
    GOptionEntry entries[] = {
        {"metric", 0, 0, G_OPTION_ARG_STRING, &options->metric,
         "What to compare: self (the default), total, calls, cpu, " NAMED_PEAK_RSS
         ", or a metric such as allocated_bytes",
         "NAME"},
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

static bool shape_request(const Options *options, Request *request, GError **error) {
    static const char *const metrics[] = {[METRIC_SELF] = "self",
                                          [METRIC_TOTAL] = "total",
                                          [METRIC_CALLS] = "calls",
                                          [METRIC_CPU] = "cpu",
                                          [METRIC_NAMED] = NULL};
    if (options->from && (options->databases[0] || options->databases[1]))
        return fail_usage(error, "--from gives both sides; drop --db-a and --db-b");
    if (!options->from && (options->both.tags || options->access.credentials_path || options->access.authority_path))
        return fail_usage(error, "--tag, --credentials and --ca-file are for a server; name one with --from");
    Format format;
    if (!format_parse(options->format, &format, error))
        return false;
    Metric metric = METRIC_SELF;
    if (options->metric && !g_str_equal(options->metric, "time"))
        while (metrics[metric] && !g_str_equal(metrics[metric], options->metric))
            metric++;
    if (metric == METRIC_NAMED && options->from)
        return fail_usage(error, "with --from, --metric cannot be '%s'; choose self, total, calls or cpu",
                          options->metric);
    *request = (Request){.criteria = {.metric = metric, .pattern = options->pattern, .threshold = NAN},
                         .format = format,
                         .limit = format == FORMAT_TABLE ? TABLE_ROWS : 0};
    if (!option_limit("--limit", options->limit, "rows", &request->limit, error))
        return false;
    return !options->threshold || parse_threshold(options->threshold, &request->criteria.threshold, error);
}

static int answer(const Side sides[2], const Request *request, GError **error) {
    const Criteria *criteria = &request->criteria;
    g_autoptr(GArray) changes = compare(sides[0].profiles, sides[1].profiles, criteria);
    if (!changes->len) /* or a mistyped name would pass every gate */
        return fail(error, "no function matches '%s'; put * around a part of a name", criteria->pattern);
    size_t count = request->limit ? MIN(changes->len, (size_t)request->limit + !criteria->pattern) : changes->len;
    if (!print_changes(sides, changes, count, criteria->metric, request->format, error))
        return 1;
    print_caveats(sides, criteria->metric);
    return isnan(criteria->threshold) ? 0 : (int)print_gate(sides, changes, criteria);
}

static int diff_on_server(const Options *options, char **texts, const Request *request, GError **error) {
    g_autoptr(Server) server = server_open(options->from, &options->access, error);
    Selection both = {.tags = options->both.tags, .since = options->both.since, .until = options->both.until};
    Metric metric = request->criteria.metric;
    g_autoptr(Database) a = server ? remote_open_side(server, &both, texts[0], metric, error) : NULL;
    g_autoptr(Database) b = a ? remote_open_side(server, &both, texts[1], metric, error) : NULL;
    Side sides[2] = {0};
    bool is_loaded = b && side_find(&sides[0], a, NULL, metric, error) && side_find(&sides[1], b, NULL, metric, error);
    sides[0].is_per_second = remote_has_window(texts[0]) || remote_has_window(texts[1]);
    is_loaded = is_loaded && sides_load(sides, metric, error);
    for (int i = 0; is_loaded && i < 2; i++)
        sides[i].name = fetch_describe_runs(sides[i].database);
    int status = is_loaded ? answer(sides, request, error) : 1;
    side_clear(&sides[0]);
    side_clear(&sides[1]);
    return status;
}

int verb_diff(int argc, char **argv, GError **error) {
    g_auto(Options) options = {0};
    g_auto(Settings) settings = {0};
    Request request;
    if (!parse(&options, &argc, &argv, &settings, error) || !shape_request(&options, &request, error))
        return 1;
    if (options.from)
        return diff_on_server(&options, argv + 1, &request, error);
    g_auto(Origin) a = {0}, b = {0};
    if (!origin_open(&a, &settings, options.databases[0], argv[1], &options.both, error) ||
        !origin_open(&b, &settings, options.databases[1], argv[2], &options.both, error))
        return 1;
    Side sides[2] = {0};
    if (!options.metric && (side_has_only_counts(a.database, a.runs) || side_has_only_counts(b.database, b.runs)))
        request.criteria.metric = METRIC_CALLS;
    Metric metric = request.criteria.metric;
    bool is_loaded = metric == METRIC_NAMED ? named_load(sides, (const Origin *[]){&a, &b}, options.metric, error)
                                            : side_find(&sides[0], a.database, a.runs, metric, error) &&
                                                  side_find(&sides[1], b.database, b.runs, metric, error) &&
                                                  sides_load(sides, metric, error);
    int status = is_loaded ? answer(sides, &request, error) : 1;
    side_clear(&sides[0]);
    side_clear(&sides[1]);
    return status;
}
