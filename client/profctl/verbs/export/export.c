#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/run_window.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/output/file.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/export/job.h"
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
};

typedef struct {
    const char *name, *summary;
    bool (*write)(const Export *export, GError **error);
    unsigned traits;
} ExportFormat;

static const ExportFormat formats[] = {
    {"pprof", "Stacks with calls, times and the heap, for pprof", export_pprof, IS_BINARY | TAKES_WINDOW | HAS_TOTALS},
    {"chrome", "Kept calls, regions and lock waits on a timeline, for Perfetto", export_chrome, TAKES_WINDOW},
    {"speedscope", "Stacks, for speedscope", export_speedscope, TAKES_WINDOW | TAKES_TIME | HAS_TOTALS},
    {"folded", "A line for each stack, for flame graph tools", export_folded, TAKES_WINDOW | TAKES_TIME | HAS_TOTALS},
    {"callgrind", "Functions and their calls, for KCachegrind", export_callgrind, TAKES_WINDOW | HAS_TOTALS},
    {"lcov", "Counts of lines, branches and functions, for genhtml", export_lcov, 0},
    {"llvm-sample", "Line counts or samples, for clang -fprofile-sample-use", export_llvm_sample, 0},
    {"db", "A database with the chosen runs alone, to send to someone", export_database,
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

/* pprof gets the heap's four together: beside the times, or alone if one of them was asked for. */
static void choose_heap(Export *export, bool is_metric_chosen) {
    static const char *const names[] = {"allocations", "allocated_bytes", "live_allocations", "live_bytes", NULL};
    ChosenMetric heap[EXPORT_HEAP_METRICS];
    if (is_metric_chosen && !g_strv_contains(names, export->metric.name))
        return;
    for (size_t i = 0; i < EXPORT_HEAP_METRICS; i++)
        if (!(heap[i] = metric_find(export->database, export->run, names[i])).name)
            return;
    memcpy(export->heap, heap, sizeof heap);
}

static bool choose_metric(const Request *request, const ExportFormat *format, Export *export, GError **error) {
    ChosenMetric *metric = &export->metric;
    if (!metric_choose(export->database, export->run, request->metric, metric, error) ||
        (metric->name && !metric->has_stacks && !metric_check_stacks(export->database, metric, error)))
        return false;
    bool is_chosen = request->metric && metric->name;
    if (is_chosen)
        export->is_timed = export->is_sampled = export->is_split = export->has_calls = false;
    if (format->write == export_pprof && (is_chosen || !request->metric))
        choose_heap(export, is_chosen);
    return true;
}

static bool choose_data(const Request *request, const ExportFormat *format, Export *export, GError **error) {
    Database *database = export->database;
    /* Whatever has to be sorted or summed first goes to disk once it outgrows the cache. */
    database_run_script(database, "PRAGMA temp_store = FILE; BEGIN");
    if (!(export->run = run_choice_open(&request->runs, database, error)))
        return false;
    bool is_timeline = format->traits & TAKES_WINDOW && !(format->traits & HAS_TOTALS);
    bool has_window = run_choice_has_window(&request->runs);
    if (export->run == RUN_SUM && is_timeline && !has_window)
        return fail_usage(error, "a timeline is a part of one run; name one run, or give --since");
    export->is_timed = export_run(export, "SELECT is_timed FROM runs WHERE id = ?1");
    export->is_sampled =
        export->is_timed && export_run(export, "SELECT sample_event IS NOT NULL FROM runs WHERE id = ?1");
    export->is_split = export->is_sampled && times_are_split(database, export->run);
    /* Counted calls that have no stack would leave their functions with too few. */
    export->has_calls = export_run(export, "SELECT sum(calls) > 0 AND sum(calls) <= (SELECT sum(calls) FROM stacks"
                                           " WHERE run_id = ?1) FROM functions WHERE run_id = ?1");
    if (!choose_metric(request, format, export, error))
        return false;
    if (request->time && !export->is_timed)
        return fail(error, "%s has counts but no times; drop --time", run_name(export->database, export->run));
    if (export->time != TIME_WALL && !export->is_sampled)
        return fail(error, "%s has no CPU and waiting times, so drop --time; %s", run_name(database, export->run),
                    run_advice(database, export->run, "it was not sampled, as 'profctl record' does"));
    if (!times_check_split(database, export->run, export->time, error))
        return false;
    if (format->traits & HAS_TOTALS && !has_window && !export->metric.amount && !request->metric &&
        !export->heap[0].name &&
        !export_run(export, "SELECT 1 FROM stacks WHERE run_id = ?1 AND (calls OR self_ns) LIMIT 1"))
        return database_check(database, error) &&
               fail(error, "%s has no stacks with calls or times; %s", run_name(database, export->run),
                    run_advice(database, export->run, "choose another with --run"));
    return database_check(database, error);
}

/* No format has a place for these. */
static void remark_on_caveats(const Export *export, const ExportFormat *format) {
    g_autoptr(GString) remarks = g_string_new(NULL);
    if (format->traits & HAS_TOTALS && export->is_timed &&
        export_run(export, "SELECT 1 FROM function_stats WHERE run_id = ?1 AND self_estimated LIMIT 1"))
        g_string_append(remarks, "; some times are estimates, which only 'profctl query' marks");
    metric_describe(&export->metric, remarks);
    if (export->metric.error || export->heap[1].error)
        g_string_append(remarks, "; the amounts are estimates, whose errors only 'profctl query' shows");
    if (format->write == export_pprof && !export->has_calls && (!export->metric.name || export->metric.is_default) &&
        export_run(export, "SELECT 1 FROM functions WHERE run_id = ?1 AND calls LIMIT 1"))
        g_string_append(remarks, "; it has no calls, since some have no stack; record with --overhead unlimited");
    caveats_add(export->database, export->run, false, remarks);
    if (remarks->len || export->run == RUN_SUM)
        remark("%s%s", run_name(export->database, export->run), remarks->str);
}

static bool write_export(const Request *request, const ExportFormat *format, Export *export, GError **error) {
    g_auto(Output) output = {0};
    if (!output_open(&output, request->output, database_path(export->database), format->traits & IS_PRIVATE, error))
        return false;
    if (format->traits & IS_BINARY && isatty(fileno(output.stream)))
        return fail_usage(error, "%s is not text; name a file with -o", format->name);
    export->output = output.stream;
    if (!format->write(export, error) || !output_finish(&output, error))
        return false;
    if (export->run)
        remark_on_caveats(export, format);
    for (guint i = 0; export->runs && i < export->runs->len; i++)
        caveats_tell_gaps(export->database, g_array_index(export->runs, int64_t, i));
    return true;
}

static bool export_runs(const Request *request, const ExportFormat *format, Export export, GError **error) {
    database_run_script(export.database, "BEGIN");
    g_autoptr(GArray) runs = run_choice_list(&request->runs, export.database, error);
    if (runs && !runs->len)
        return fail(error, "no such run reaches into that time; 'profctl query runs' lists them");
    if (runs && run_choice_has_window(&request->runs))
        remark("a database holds whole runs, so it has all of each one from %s",
               window_text(run_window_extent(export.database, runs)));
    export.runs = runs;
    return runs && write_export(request, format, &export, error);
}

int verb_export(int argc, char **argv, GError **error) {
    g_auto(Request) request = {0};
    g_auto(Settings) settings = {0};
    if (!parse(&request, argc, argv, &settings, error))
        return 1;
    Export export = {0};
    const ExportFormat *format = find_format(request.format, error);
    if (!format || !check_options(&request, format, &export.time, error))
        return 1;
    g_autoptr(Database) database = export.database = storage_open(&settings, false, error);
    if (!database)
        return 1;
    sharing_choose(database, request.with_arguments);
    if (format->traits & KEEPS_RUNS_APART)
        return !export_runs(&request, format, export, error);
    return !(choose_data(&request, format, &export, error) && write_export(&request, format, &export, error));
}
