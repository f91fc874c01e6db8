#include "client/profctl/analysis/window.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/common/counters.h"
#include "client/profctl/verbs/record/attachment.h"
#include "client/profctl/verbs/record/filters.h"
#include "client/profctl/verbs/record/heap.h"
#include "client/profctl/verbs/record/launch.h"
#include "client/profctl/verbs/record/optional_values.h"
#include "client/profctl/verbs/record/session.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/common/tags.h"
#include "schema/wire/environment.h"

typedef struct {
    char *label, *duration, *rate, *overhead, *heap;
    char **pids, **events, **tags;
    gboolean no_sample;
    Filters filters;
    Tracing tracing;
} Options;

static void options_clear(Options *options) {
    g_free(options->label);
    g_free(options->duration);
    g_free(options->rate);
    g_free(options->overhead);
    g_free(options->heap);
    g_strfreev(options->pids);
    g_strfreev(options->events);
    g_strfreev(options->tags);
    filters_clear(&options->filters);
    tracing_clear(&options->tracing);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool choose_sampling(const Options *options, WireSampling *sampling, GError **error) {
    if (options->no_sample || options->filters.counts_only)
        return (!options->events && !options->rate) || fail_usage(error, "--%s leaves no use for --event or --rate",
                                                                  options->no_sample ? "no-sample" : "count-only");
    guint64 most = settings_highest_rate_hz(), rate = MIN(WIRE_DEFAULT_RATE_HZ, most);
    if (options->rate && !g_ascii_string_to_unsigned(options->rate, 10, 1, most, &rate, NULL))
        return fail_usage(
            error, "--rate cannot be '%s'; give samples a second, from 1 to %lu (kernel.perf_event_max_sample_rate)",
            options->rate, most);
    sampling->rate_hz = (uint32_t)rate;
    return counters_choose(options->events, sampling, error);
}

/* The command inherits it. Only a timed call is known to be under a function. */
static bool choose_overhead(const Options *options, const WireRun *wanted, GError **error) {
    const char *budget = options->overhead ? options->overhead : g_getenv(WIRE_OVERHEAD_VARIABLE);
    if (options->overhead && options->pids && !tracing_is_wanted(&options->tracing))
        return fail_usage(error, "--overhead goes with a command or with --trace; a running process keeps its budget");
    if (budget && (*budget || options->overhead) && !wire_parse_budget(budget, &(uint32_t){0}))
        return fail_usage(error, "%s cannot be '%s'; give a percentage up to 100%%, such as 5%%, or unlimited",
                          options->overhead ? "--overhead" : WIRE_OVERHEAD_VARIABLE, budget);
    if (g_regex_match_simple("^under ", wanted->rules, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
        g_setenv(WIRE_OVERHEAD_VARIABLE, "unlimited", TRUE);
    else if (options->overhead)
        g_setenv(WIRE_OVERHEAD_VARIABLE, budget, TRUE);
    return true;
}

static bool choose_tags(const Options *options, const Settings *settings, WireIdentity *recorder, GError **error) {
    const char *inherited = g_getenv(WIRE_TAGS_VARIABLE);
    if (!tags_check(inherited, error)) {
        g_prefix_error(error, "in " WIRE_TAGS_VARIABLE ", ");
        return false;
    }
    g_autofree char *given = options->tags ? g_strjoinv(",", options->tags) : NULL;
    const char *sources[] = {settings->tags, inherited, given};
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        if (sources[i])
            g_string_append_printf(all, "%s%s", all->len ? "," : "", sources[i]);
    return tags_check(given, error) &&
           (g_strlcpy(recorder->tags, all->str, sizeof recorder->tags) < sizeof recorder->tags ||
            fail_usage(error, "the tags are too long; together they may have %d bytes", WIRE_TAGS_SIZE - 1));
}

static int record_command(Settings *settings, Options *options, const WireRun *wanted, char **command, GError **error) {
    if (options->duration)
        return fail_usage(error, "--duration goes with -p; a command is recorded until it ends");
    int refusal = launch_check(command[0]);
    g_auto(Session) session = {0};
    Launch launch = {0};
    if (refusal || !session_open(&session, settings, &options->tracing, wanted, error) ||
        (refusal = tracing_start(&options->tracing, settings->database_path, command[0], NULL)) ||
        !launch_prepare(&launch, command, session.socket_path, &session.run, error))
        return refusal;
    session.run.sampling.target_count = 1;
    session.run.sampling.targets[0].pid = (uint64_t)launch.pid;
    control_identify_process(&session.run.sampling.targets[0]);
    if (!session_begin(&session, command, options->label, error)) {
        launch_cancel(&launch);
        return 1;
    }
    /* Once the command has run, its status is ours, whatever else goes wrong. */
    int status = launch_and_wait(&launch, &session);
    session.run.kernel_cpu_ns = launch.cpu_ns;
    session.run.peak_rss_bytes = launch.peak_rss_bytes;
    session.run.own_peak_rss_bytes = launch.own_peak_rss_bytes;
    session.run.command_pid = (uint32_t)launch.pid;
    session_end(&session, status);
    launch_pass_on_interrupt(&launch);
    return status;
}

static int record_process(Settings *settings, Options *options, const WireRun *wanted, GError **error) {
    if (wanted->recorder.modes & ~(uint32_t)WIRE_MODE_FILTERED)
        return fail_usage(error, "--count-only, --keep-all, --paused and --trace-blocks do not work with -p; leave "
                                 "them out, or start the program with 'profctl record -- COMMAND'");
    double duration_ns = 0;
    if (options->duration &&
        !(window_parse_duration(options->duration, &duration_ns) && duration_ns >= 1 && duration_ns < 1e18))
        return fail_usage(error, "--duration cannot be '%s'; write it as in 500ms, 5s or 2m", options->duration);
    g_auto(Attachment) attachment;
    g_auto(Session) session = {0};
    if (!attachment_open(&attachment, options->pids, error) ||
        !session_open(&session, settings, &options->tracing, wanted, error))
        return 1;
    int refusal = tracing_start(&options->tracing, settings->database_path, NULL, attachment.processes);
    if (refusal)
        return refusal;
    guint count = session.run.sampling.target_count = attachment.processes->len;
    memcpy(session.run.sampling.targets, attachment.processes->data, count * sizeof(WireProcessId));
    session.run.sampling.is_attached = true;
    if (!session_begin(&session, attachment.command, options->label, error))
        return 1;
    /* Fixed before the sync, which takes as long as the symbols do while sampling is under way. */
    gint64 deadline_us = options->duration ? g_get_monotonic_time() + (gint64)(duration_ns / 1000) : 0;
    control_order(session.control, WIRE_ORDER_SYNC, NULL, NULL); /* after which its calls count */
    if (!tracing_patch(&options->tracing))
        return 1;
    if (deadline_us && tracing_is_wanted(&options->tracing)) /* its calls count only from now */
        deadline_us = g_get_monotonic_time() + (gint64)(duration_ns / 1000);
    if (!options->duration && count == 1)
        remark("profctl record: recording process %lu until it ends, or Ctrl-C", session.run.sampling.targets[0].pid);
    else if (!options->duration)
        remark("profctl record: recording %u processes until they end, or Ctrl-C", count);
    attachment_wait(&attachment, &session, deadline_us);
    bool is_released = tracing_release(&options->tracing);
    return !session_end(&session, -1) || !is_released;
}

int verb_record(int argc, char **argv, GError **error) {
    g_auto(Options) options = {0};
    GOptionEntry entries[] = {
        {"label", 0, 0, G_OPTION_ARG_STRING, &options.label, "Name the run, for --run; labels may repeat", "LABEL"},
        {"tag", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.tags, "Describe the run, for --tag and --by. May be repeated",
         "NAME=VALUE"},
        {"pid", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &options.pids,
         "Record running processes and their descendants instead, and leave them running. May be repeated", "PID,..."},
        {"duration", 0, 0, G_OPTION_ARG_STRING, &options.duration, "With -p, stop after this long, such as 5s", "TIME"},
        {"trace", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.tracing.patterns,
         "Count and time calls with no rebuild: the executable's, or with =PATTERN those that match. May be repeated",
         "[PATTERN]"},
        {"capture", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.tracing.captures,
         "Time a function, and keep its arguments and result, or EXPR, with its calls. May be repeated",
         "FUNCTION[@EXPR]"},
        {"heap", 0, 0, G_OPTION_ARG_STRING, &options.heap,
         "Record allocations, with the stack of one in every 32k bytes, or in every BYTES, or of all", "[all|BYTES]"},
        {"event", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.events,
         "Sample this event too; see 'profctl events'. May be repeated", "NAME"},
        {"rate", 0, 0, G_OPTION_ARG_STRING, &options.rate,
         "Samples a second of each thread (default: " G_STRINGIFY(WIRE_DEFAULT_RATE_HZ) ")", "HZ"},
        {"overhead", 0, 0, G_OPTION_ARG_STRING, &options.overhead,
         "The share of a thread's time that timing calls may take (default: 5%)", "PERCENT%|unlimited"},
        {"no-sample", 0, 0, G_OPTION_ARG_NONE, &options.no_sample, "Only count and time the functions that have hooks",
         NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *filter_entries = filters_options(&options.filters);
    Usage usage = {.synopsis = "-- COMMAND [ARGUMENT...]",
                   .summary = "Runs a command and samples it, waits for all that it starts, and exits as it did.\n"
                              "It needs no running daemon. With --trace, or if it was built with 'profctl flags', its "
                              "calls are counted too.",
                   .options = entries,
                   .more_options = filter_entries,
                   .takes_command = true};
    optional_values_complete(&usage, argc, argv);
    g_auto(Settings) settings = {0};
    WireRun wanted = {0};
    if (!command_parse(&usage, &argc, &argv, &settings, error) || !choose_sampling(&options, &wanted.sampling, error) ||
        !filters_apply(&options.filters, &wanted, error) || !choose_overhead(&options, &wanted, error) ||
        !choose_tags(&options, &settings, &wanted.recorder, error) || !heap_choose(options.heap, options.pids, error))
        return 1;
    if ((argc > 1) == (options.pids != NULL))
        return fail_usage(error, "give a command, as in 'profctl record -- ./a.out', or else -p PID");
    if (options.label && strlen(options.label) >= WIRE_LABEL_SIZE)
        return fail_usage(error, "the label is too long; it may have %d bytes", WIRE_LABEL_SIZE - 1);
    argv[argc] = NULL;
    return options.pids ? record_process(&settings, &options, &wanted, error)
                        : record_command(&settings, &options, &wanted, argv + 1, error);
}
