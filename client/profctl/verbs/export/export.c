#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/export/whole_runs.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/output/file.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/export/formats.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/store/sharing.h"

#include <unistd.h>

enum {
    IS_BINARY = 1 << 0,
    TAKES_WINDOW = 1 << 1,
    TAKES_TIME = 1 << 2,
    HAS_TOTALS = 1 << 3,
    KEEPS_RUNS_APART = 1 << 4,
    IS_PRIVATE = 1 << 5,
    HAS_ALL_FIGURES = 1 << 6, /* calls and the heap beside the times */
};

typedef struct {
    const char *name, *summary;
    bool (*write)(const ExportSubject *subject, FILE *output, GError **error); /* NULL if it keeps runs apart */
    unsigned traits;
} ExportFormat;

static const ExportFormat formats[] = {
    {"pprof", "Stacks with calls, times and the heap, for pprof", export_pprof,
     IS_BINARY | TAKES_WINDOW | HAS_TOTALS | HAS_ALL_FIGURES},
    {"chrome", "Kept calls, regions and lock waits on a timeline, for Perfetto", export_chrome, TAKES_WINDOW},
    {"speedscope", "Stacks, for speedscope", export_speedscope, TAKES_WINDOW | TAKES_TIME | HAS_TOTALS},
    {"folded", "A line for each stack, for flame graph tools", export_folded, TAKES_WINDOW | TAKES_TIME | HAS_TOTALS},
    {"callgrind", "Functions and their calls, for KCachegrind", export_callgrind, TAKES_WINDOW | HAS_TOTALS},
    {"lcov", "Counts of lines, branches and functions, for genhtml", export_lcov, 0},
    {"llvm-sample", "Line counts or samples, for clang -fprofile-sample-use", export_llvm_sample, 0},
    {"db", "A database with the chosen runs alone, to send to someone", NULL,
     IS_BINARY | KEEPS_RUNS_APART | IS_PRIVATE},
};

typedef struct {
    RunChoice runs;
    char *format, *output, *time, *metric;
    gboolean with_arguments;
} Request;

static void request_clear(Request *request) {
    char *all[] = {request->format, request->output, request->time, request->metric};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_free(all[i]);
    run_choice_clear(&request->runs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool parse(Request *request, int argc, char **argv, Settings *settings, GError **error) {
    GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &request->format, "One of the formats above", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request->output, "The file to write (default: standard output)",
         "FILE"},
        RUN_CHOICE_OPTIONS(&request->runs),
        RUN_CHOICE_WINDOW_OPTIONS(&request->runs),
        {"time", 0, 0, G_OPTION_ARG_STRING, &request->time,
         "For folded and speedscope: which time, as in 'profctl query' (default: wall)", TIME_KIND_CHOICES},
        METRIC_OPTION(&request->metric),
        SHARING_OPTION(&request->with_arguments),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GString) summary = g_string_new("Writes a run in another tool's format.\n\nFormats:");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(summary, "\n  %-14s%s", formats[i].name, formats[i].summary);
    Usage usage = {.synopsis = "--format FORMAT", .summary = summary->str, .options = options};
    return command_parse(&usage, &argc, &argv, settings, error) &&
           (argc == 1 ||
            fail_usage(error, "unexpected '%s'; name a format with --format, a file with -o and a run with --run",
                       argv[1]));
}

static const ExportFormat *find_format(const char *name, GError **error) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_strcmp0(name, formats[i].name) == 0)
            return &formats[i];
        g_string_append_printf(known, "%s%s", i ? ", " : "", formats[i].name);
    }
    if (name)
        (void)fail_usage(error, "--format cannot be '%s'; choose one of %s", name, known->str);
    else
        (void)fail_usage(error, "give a --format: one of %s", known->str);
    return NULL;
}

static bool check_options(const Request *request, const ExportFormat *format, TimeKind *time, GError **error) {
    if (run_choice_has_window(&request->runs) && !(format->traits & (TAKES_WINDOW | KEEPS_RUNS_APART)))
        return fail_usage(error, "%s is made of lines, which are stored only for a whole run; drop --since and --until",
                          format->name);
    if (request->metric && !(format->traits & HAS_TOTALS))
        return fail_usage(error, "%s takes no --metric; pprof, speedscope, folded and callgrind do", format->name);
    if (request->metric && request->time && !g_str_equal(request->metric, "time"))
        return fail_usage(error, "--metric takes the place of time; drop --time");
    if (!request->time)
        return true;
    if (!(format->traits & TAKES_TIME))
        return fail_usage(error, "%s takes no --time; see 'profctl export --help'", format->name);
    return time_kind_parse(request->time, time, error);
}

static bool choose_subject(const Request *request, const ExportFormat *format, TimeKind time, ExportSubject *subject,
                           GError **error) {
    bool has_totals = format->traits & HAS_TOTALS, has_window = run_choice_has_window(&request->runs);
    if (subject->run == RUN_SUM && format->traits & TAKES_WINDOW && !has_totals && !has_window)
        return fail_usage(error,
                          "%s shows calls in the order of time, which a sum of runs lacks; name one run with --run, or "
                          "choose a time with --since",
                          format->name);
    if (!export_subject_choose_metric(subject, request->metric, format->traits & HAS_ALL_FIGURES, error) ||
        (request->time && !export_subject_choose_time(subject, time, error)))
        return false;
    if (has_totals && !has_window && !subject->metric.amount && !request->metric && !subject->heap[0].name &&
        !export_subject_has_stacks(subject))
        return export_subject_lacks(subject, "stacks with calls or times", "choose another with --run", error);
    return database_check(subject->database, error);
}

/* No format has a place for these. */
static void remark_on_caveats(const ExportSubject *subject, const ExportFormat *format) {
    g_autoptr(GString) remarks = g_string_new(NULL);
    if (format->traits & HAS_TOTALS && export_subject_has_estimated_times(subject))
        g_string_append(remarks, "; some times are estimates, which only 'profctl query' marks");
    metric_describe(&subject->metric, remarks);
    if (subject->metric.error || subject->heap[1].error)
        g_string_append(remarks, "; the amounts are estimates, whose errors only 'profctl query' shows");
    if (format->traits & HAS_ALL_FIGURES && !subject->has_calls &&
        (!subject->metric.name || subject->metric.is_default) && export_subject_has_counted_functions(subject))
        g_string_append(remarks, "; it has no calls, since some have no stack; record with --overhead unlimited");
    caveats_add(subject->database, subject->run, false, remarks);
    if (remarks->len || subject->run == RUN_SUM)
        remark("%s%s", run_name(subject->database, subject->run), remarks->str);
}

static bool open_output(Output *output, const Request *request, const ExportFormat *format, const Database *database,
                        GError **error) {
    if (!output_open(output, request->output, database_path(database), format->traits & IS_PRIVATE, error))
        return false;
    return !(format->traits & IS_BINARY && isatty(fileno(output->stream))) ||
           fail_usage(error, "%s is not text; name a file with -o", format->name);
}

static bool export_run(const Request *request, const ExportFormat *format, TimeKind time, Database *database,
                       GError **error) {
    ExportSubject subject;
    g_auto(Output) output = {0};
    if (!export_subject_open(&subject, database, &request->runs, error) ||
        !choose_subject(request, format, time, &subject, error) ||
        !open_output(&output, request, format, database, error) || !format->write(&subject, output.stream, error) ||
        !database_check(database, error) || !output_finish(&output, error))
        return false;
    remark_on_caveats(&subject, format);
    return true;
}

static bool export_whole_runs(const Request *request, const ExportFormat *format, Database *database, GError **error) {
    g_autoptr(GArray) runs = whole_runs_choose(database, &request->runs, error);
    g_auto(Output) output = {0};
    if (!runs || !open_output(&output, request, format, database, error))
        return false;
    g_autoptr(GBytes) file = whole_runs_copy(database, runs, error);
    if (!file)
        return false;
    fwrite(g_bytes_get_data(file, NULL), 1, g_bytes_get_size(file), output.stream);
    if (!output_finish(&output, error))
        return false;
    for (guint i = 0; i < runs->len; i++)
        caveats_tell_gaps(database, g_array_index(runs, int64_t, i));
    return true;
}

int verb_export(int argc, char **argv, GError **error) {
    g_auto(Request) request = {0};
    g_auto(Settings) settings = {0};
    if (!parse(&request, argc, argv, &settings, error))
        return 1;
    TimeKind time = TIME_WALL;
    const ExportFormat *format = find_format(request.format, error);
    if (!format || !check_options(&request, format, &time, error))
        return 1;
    g_autoptr(Database) database = storage_open(&settings, false, error);
    if (!database)
        return 1;
    sharing_choose(database, request.with_arguments);
    if (format->traits & KEEPS_RUNS_APART)
        return !export_whole_runs(&request, format, database, error);
    return !export_run(&request, format, time, database, error);
}
