#include "client/profctl/verbs/query/options.h"

#include "client/profctl/verbs/common/command.h"
#include "schema/common/option.h"

enum { TABLE_ROWS = 20, TREE_ROWS = 40 };

void options_clear(Options *options) {
    char *all[] = {options->sort,  options->time,   options->event,  options->limit, options->depth, options->format,
                   options->match, options->module, options->thread, options->pid,   options->by};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_free(all[i]);
    g_free(options->metric);
    g_free(options->from);
    server_access_clear(&options->access);
    run_choice_clear(&options->runs);
}

bool options_parse(Options *options, const char *summary, int *argc, char ***argv, Settings *settings, GError **error) {
    GOptionEntry entries[] = {
        RUN_CHOICE_OPTIONS(&options->runs),
        {"by", 0, 0, G_OPTION_ARG_STRING, &options->by,
         "Show the least, mean and most among these, over the chosen runs or all", "host|rank|TAG"},
        {"sort", 0, 0, G_OPTION_ARG_STRING, &options->sort,
         "What to rank by; for latency p50, p99 or max, for code count or source, and for memory allocated, "
         "allocations, peak, live or growth",
         "self|total|calls"},
        {"time", 0, 0, G_OPTION_ARG_STRING, &options->time,
         "All but idle time (the default), all time, that on a core, that off it, or one of its two parts",
         TIME_KIND_CHOICES},
        METRIC_OPTION(&options->metric),
        {"limit", 0, 0, G_OPTION_ARG_STRING, &options->limit,
         "At most N rows; 0 for all (default: a screenful in a table, else all)", "N"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &options->format, "CSV and JSON have all columns, in nanoseconds",
         "table|csv|json"},
        {"match", 0, 0, G_OPTION_ARG_STRING, &options->match, "Only functions like 'cache_*' or 'parser.c:*'",
         "PATTERN"},
        {"module", 0, 0, G_OPTION_ARG_STRING, &options->module, "Only functions in this executable or library", "NAME"},
        {"thread", 0, 0, G_OPTION_ARG_STRING, &options->thread, "Only this thread, or those with such a name",
         "TID|NAME"},
        {"pid", 'p', 0, G_OPTION_ARG_STRING, &options->pid, "Only this process, in the latest run that has it", "PID"},
        RUN_CHOICE_WINDOW_OPTIONS(&options->runs),
        {"depth", 0, 0, G_OPTION_ARG_STRING, &options->depth, "At most N levels of a tree", "N"},
        {"buckets", 0, 0, G_OPTION_ARG_NONE, &options->buckets, "List a latency histogram's buckets as they are stored",
         NULL},
        {"inlined", 0, 0, G_OPTION_ARG_NONE, &options->inlined,
         "Give sampled self time to inlined functions, not their hosts", NULL},
        {"unexecuted", 0, 0, G_OPTION_ARG_NONE, &options->unexecuted,
         "Only code that never ran, or branches that went one way", NULL},
        {"event", 0, 0, G_OPTION_ARG_STRING, &options->event, "Whose samples (default: the event that measured time)",
         "NAME"},
        {"from", 0, 0, G_OPTION_ARG_STRING, &options->from, "Ask ClickHouse, about the chosen runs or all", "URL"},
        SERVER_ACCESS_OPTIONS(&options->access),
        G_OPTION_ENTRY_NULL,
    };
    return command_parse(&(Usage){.synopsis = "SUBJECT [FUNCTION]", .summary = summary, .options = entries}, argc, argv,
                         settings, error);
}

static bool check_are_taken(const Options *options, const Subject *subject, GError **error) {
    const struct {
        const char *name;
        bool is_given, is_taken;
    } all[] = {
        {"sort", options->sort, subject->sorts},
        {"by", options->by, subject->traits & TAKES_BY},
        {"from", options->from, subject->traits & TAKES_FROM},
        {"time", options->time, subject->traits & TAKES_TIME},
        {"metric", options->metric, subject->traits & TAKES_METRIC},
        {"match", options->match, subject->traits & TAKES_MATCH},
        {"module", options->module, subject->traits & TAKES_MODULE},
        {"thread", options->thread, subject->traits & TAKES_THREADS},
        {"pid", options->pid, subject->traits & TAKES_THREADS},
        {"depth", options->depth, subject->traits & TAKES_DEPTH},
        {"buckets", options->buckets, subject->traits & TAKES_BUCKETS},
        {"unexecuted", options->unexecuted, subject->traits & TAKES_UNEXECUTED},
        {"event", options->event, subject->traits & TAKES_EVENT},
        {"inlined", options->inlined, subject->traits & TAKES_INLINED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i].is_given && !all[i].is_taken)
            return fail_usage(error, "'%s' takes no --%s; see 'profctl query --help'", subject->name, all[i].name);
    if (run_choice_has_window(&options->runs) && !(subject->traits & TAKES_WINDOW))
        return fail_usage(error,
                          "what '%s' shows is stored for a whole run, and not by time; drop --since and --until."
                          " 'profctl query runs' takes them, and lists the runs of that time",
                          subject->name);
    if (options->from && (options->thread || options->pid))
        return fail_usage(error, "threads and processes are not pushed; drop --thread and -p, or --from");
    if (!options->from && (options->access.credentials_path || options->access.authority_path))
        return fail_usage(error, "--credentials and --ca-file are for a server; name one with --from");
    if (options->metric && !g_str_equal(options->metric, "time")) {
        if (options->time || options->inlined || options->unexecuted)
            return fail_usage(error,
                              "--metric takes the place of time and counts; drop --time, --inlined and --unexecuted");
        if (options->from)
            return fail_usage(error, "--from reads only calls and times; ask the server's table profd_metric_totals");
    }
    if (options->buckets && options->sort)
        return fail_usage(error, "--buckets come in the order of their durations; drop --sort");
    if (options->inlined &&
        ((options->from && run_choice_has_window(&options->runs)) ||
         (options->time && !g_str_equal(options->time, "wall") && !g_str_equal(options->time, "work"))))
        return fail_usage(error, "--inlined is for work or wall time, and with --from for whole runs;"
                                 " 'query stacks' shows inlined functions too");
    return true;
}

/* `allowed` are the subject's own, as in "total|calls". */
static bool parse_sort(const char *given, const char *allowed, Sort *sort, GError **error) {
    static const char *const all[] = {[SORT_DEFAULT] = "",
                                      [SORT_SELF] = "self",
                                      [SORT_TOTAL] = "total",
                                      [SORT_CALLS] = "calls",
                                      [SORT_GROWTH] = "growth",
                                      [SORT_P50] = "p50",
                                      [SORT_P99] = "p99",
                                      [SORT_MAX] = "max",
                                      [SORT_COUNT] = "count",
                                      [SORT_SOURCE] = "source",
                                      [SORT_ALLOCATED] = "allocated",
                                      [SORT_ALLOCATIONS] = "allocations",
                                      [SORT_PEAK] = "peak",
                                      [SORT_LIVE] = "live",
                                      NULL};
    int choice = SORT_DEFAULT;
    g_auto(GStrv) own = given ? g_strsplit(allowed, "|", 0) : NULL;
    bool is_known = !given || (option_choice("--sort", given, (const char *const *)own, &choice, error) &&
                               option_choice("--sort", given, all, &choice, error));
    *sort = choice;
    return is_known;
}

bool options_shape_question(const Options *options, const Subject *subject, Question *question, GError **error) {
    *question = (Question){.output = stdout,
                           .splits_inlined = options->inlined,
                           .wants_buckets = options->buckets,
                           .wants_unexecuted = options->unexecuted,
                           .is_limit_given = options->limit,
                           .event = options->event,
                           .by = options->by,
                           .has_window = run_choice_has_window(&options->runs) && !options->from,
                           .filter = {.pattern = options->match, .module = options->module, .thread = options->thread}};
    if (!check_are_taken(options, subject, error) || !format_parse(options->format, &question->format, error) ||
        !parse_sort(options->sort, subject->sorts, &question->sort, error) ||
        !time_kind_parse(options->time                  ? options->time
                         : subject->traits & TAKES_TIME ? "work"
                                                        : "wall",
                         &question->time, error))
        return false;
    question->wants_idle_rows = question->format != FORMAT_TABLE && !options->time;
    if (question->format == FORMAT_TABLE && !options->buckets)
        question->limit = subject->traits & TAKES_DEPTH ? TREE_ROWS : TABLE_ROWS;
    if (!option_limit("--limit", options->limit, "rows", &question->limit, error) ||
        !option_limit("--depth", options->depth, "levels", &question->depth, error) ||
        !option_pid(options->pid, &question->filter.pid, error))
        return false;
    if (question->limit == 0)
        question->limit = -1;
    return true;
}
