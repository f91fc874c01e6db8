#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/metric.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/output/file.h"
#include "client/profctl/output/page.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/report/diff_data.h"
#include "client/profctl/verbs/report/report.sql.h"
#include "client/profctl/verbs/report/run_data.h"
#include "client/profctl/verbs/report/sources.h"
#include "client/profctl/verbs/report/timeline_data.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/store/sharing.h"

typedef struct {
    RunChoice choice;
    char *path, *metric, **folders;
    gboolean is_diff, leaves_out_source, with_arguments;
} Options;

static void options_clear(Options *options) {
    g_free(options->path);
    g_free(options->metric);
    run_choice_clear(&options->choice);
    g_strfreev(options->folders);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse(Options *options, int *argc, char ***argv, Settings *settings, GError **error) {
    GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->path, "Where to write it (default: profd-report.html)",
         "FILE"},
        RUN_CHOICE_OPTIONS(&options->choice),
        RUN_CHOICE_WINDOW_OPTIONS(&options->choice),
        {"metric", 0, 0, G_OPTION_ARG_STRING, &options->metric,
         "Open on this metric, such as live_bytes; with --diff, what to compare, as for diff", "NAME"},
        {"diff", 0, 0, G_OPTION_ARG_NONE, &options->is_diff,
         "Compare A with B, each a run's id, a label, or a window like web@03:00..03:10", NULL},
        {"include", 'I', 0, G_OPTION_ARG_FILENAME_ARRAY, &options->folders,
         "Look here first for sources; may be repeated", "FOLDER"},
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &options->leaves_out_source, "Put no source text in it", NULL},
        SHARING_OPTION(&options->with_arguments),
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {.synopsis = "[--diff A B]",
                   .summary = "Writes one page that works offline:"
                              " findings, a flame graph, functions with their source, the slow calls, and memory.",
                   .options = entries};
    source_spell_out_folders(*argc, *argv);
    if (!command_parse(&usage, argc, argv, settings, error))
        return false;
    if (options->is_diff)
        return (*argc == 3 && !run_choice_is_set(&options->choice)) ||
               fail_usage(error, "--diff takes two run ids or labels, the old and the new, and no --run");
    return *argc == 1 ||
           fail_usage(error, "unexpected '%s'; name the file with -o, and the run with --run", (*argv)[1]);
}

static bool gather_diff(json_t *data, const Settings *settings, const Options *options, char **words, GError **error) {
    g_autofree char *title = g_strdup_printf("From %s to %s", words[0], words[1]);
    json_object_set_new(data, "title", page_text(title));
    Origin origins[2] = {0};
    bool is_done = true;
    for (int i = 0; is_done && i < 2; i++)
        if ((is_done = origin_open(&origins[i], settings, NULL, words[i], &options->choice, error)))
            sharing_choose(origins[i].database, options->with_arguments);
    is_done = is_done && diff_data_add(data, origins, words, options->metric, error);
    origin_clear(&origins[0]);
    origin_clear(&origins[1]);
    return is_done;
}

static bool gather(json_t *data, Database *database, const Options *options, GError **error) {
    if (!timeline_data_add(data, database, &options->choice, error))
        return false;
    int64_t run = run_choice_open(&options->choice, database, error);
    ChosenMetric metric;
    if (!run || !metric_choose(database, run, options->metric, &metric, error))
        return false;
    json_object_set_new(data, "chosen_metric", page_text(metric.name));
    if (run_choice_has_window(&options->choice)) {
        g_autoptr(GString) gaps = g_string_new(NULL);
        caveats_add_gaps(database, run, gaps);
        remark("%s%s", run_name(database, run), gaps->str);
    }
    run_data_add(data, database, run);
    json_object_set_new(data, "leaves_out_source", json_boolean(options->leaves_out_source));
    json_object_set_new(data, "sources",
                        options->leaves_out_source ? json_array() : sources_list(database, run, options->folders));
    return database_check(database, error);
}

int verb_report(int argc, char **argv, GError **error) {
    g_auto(Options) options = {0};
    g_auto(Settings) settings = {0};
    if (!parse(&options, &argc, &argv, &settings, error))
        return 1;
    g_autoptr(Database) database = storage_open(&settings, false, error);
    if (!database)
        return 1;
    sharing_choose(database, options.with_arguments);
    database_run_script(database, sql_begin);
    const char *path = options.path ? options.path : "profd-report.html";
    json_auto_t *data = json_object();
    g_auto(Output) output = {0};
    if (!output_open(&output, path, database_path(database), false, error) ||
        !(options.is_diff ? gather_diff(data, &settings, &options, argv + 1, error)
                          : gather(data, database, &options, error)) ||
        !page_write(output.stream, data, error) || !output_finish(&output, error))
        return 1;
    const char *pruning = json_string_value(json_object_get(data, "pruning"));
    if (pruning)
        remark("%s", pruning);
    remark("wrote %s%s", g_str_equal(path, "-") ? "the report" : path,
           json_array_size(json_object_get(data, "sources")) ? "; it holds source text, which --no-source leaves out"
                                                             : "");
    return 0;
}
