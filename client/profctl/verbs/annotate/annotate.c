#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/storage.h"
#include "client/profctl/output/render.h"
#include "client/profctl/verbs/annotate/margin.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/common/units.h"

typedef struct {
    Database *database;
    int64_t run;
    ChosenMetric metric;
    Format format;
    char **folders;
    gboolean marks_blocks;
    Renderer *renderer; /* for CSV and JSON, from the first excerpt on */
    int printed;
    bool shows_others;
} Annotation;

static GArray *find_excerpts(const Annotation *annotation, const char *name, GError **error) {
    Database *database = annotation->database;
    g_autoptr(GArray) all = excerpts_of_files(database, annotation->run, &annotation->metric, NULL);
    if (!all->len && annotation->metric.name) {
        if (database_check(database, error))
            (void)fail(error, "%s has no lines with %s; %s", run_name(database, annotation->run),
                       annotation->metric.name,
                       run_advice(database, annotation->run, "only code that was built with -g has lines"));
        return NULL;
    }
    if (!all->len) {
        if (database_check(database, error))
            (void)fail(
                error, "%s has no counted or sampled lines; %s", run_name(database, annotation->run),
                run_advice(
                    database, annotation->run,
                    "build with 'profctl flags --blocks', or with -g and let 'profctl record' sample it for longer"));
        return NULL;
    }
    g_autoptr(GArray) found = excerpts_of_files(database, annotation->run, &annotation->metric, name);
    if (found->len)
        return g_steal_pointer(&found);
    g_autoptr(GArray) ids = lookup_function(database, annotation->run, name, error);
    if (!ids) {
        g_prefix_error(error, "no file with counts or samples is named so, and ");
        return NULL;
    }
    g_autoptr(GArray) excerpts = excerpts_of_functions(database, annotation->run, ids);
    if (!excerpts->len)
        (void)fail(error, "the source of '%s' is not known; build it with -g", name);
    return excerpts->len ? g_steal_pointer(&excerpts) : NULL;
}

static bool print_excerpt(Annotation *annotation, const Excerpt *excerpt, GError **error) {
    Database *database = annotation->database;
    g_autoptr(Source) source = source_read(database, annotation->run, excerpt->file, annotation->folders, error);
    if (!source)
        return false;
    if (source->is_newer)
        remark("warning: %s is newer than %s, so the figures may stand beside the wrong lines", source->path,
               run_name(database, annotation->run));
    else if (excerpt_outruns(database, annotation->run, excerpt, source))
        remark("warning: %s is shorter than the file that was compiled; name the right folder with -I", source->path);
    sqlite3_stmt *rows =
        excerpt_rows(database, annotation->run, &annotation->metric, excerpt, source, annotation->marks_blocks);
    if (rows && annotation->format == FORMAT_TABLE) {
        fputs(annotation->printed ? "\n" : "", stdout);
        g_autofree char *title = source->is_extracted ? g_strdup_printf("%s, as %s has it", excerpt->file, source->path)
                                                      : g_strdup(source->path);
        annotation->shows_others |= margin_print(database, rows, &annotation->metric, title);
    } else if (rows) {
        if (!annotation->renderer)
            annotation->renderer = renderer_new(stdout, annotation->format, NULL, rows);
        while (database_next_row(database, rows))
            renderer_add(annotation->renderer, rows);
    }
    annotation->printed++;
    return database_check(database, error);
}

/* Among several files, a missing one is only a warning. */
static bool annotate(Annotation *annotation, const char *name, GError **error) {
    g_autoptr(GArray) excerpts = find_excerpts(annotation, name, error);
    for (guint i = 0; excerpts && i < excerpts->len; i++) {
        g_autoptr(GError) trouble = NULL;
        if (print_excerpt(annotation, &g_array_index(excerpts, Excerpt, i), &trouble))
            continue;
        if (!annotation->printed && i + 1 == excerpts->len)
            g_propagate_error(error, g_steal_pointer(&trouble));
        else
            remark("warning: %s", trouble->message);
    }
    return !*error;
}

int verb_annotate(int argc, char **argv, GError **error) {
    g_auto(RunChoice) choice = {0};
    g_autofree char *format = NULL;
    g_autofree char *metric = NULL;
    g_auto(GStrv) folders = NULL;
    Annotation annotation = {0};
    GOptionEntry options[] = {
        RUN_CHOICE_OPTIONS(&choice),
        {"since", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_STRING, &choice.since, NULL, NULL},
        {"until", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_STRING, &choice.until, NULL, NULL},
        METRIC_OPTION(&metric),
        {"include", 'I', 0, G_OPTION_ARG_FILENAME_ARRAY, &folders, "Look here first for sources; may be repeated",
         "FOLDER"},
        {"columns", 0, 0, G_OPTION_ARG_NONE, &annotation.marks_blocks,
         "Put each block's <count> in the text, where it starts", NULL},
        {"format", 0, 0, G_OPTION_ARG_STRING, &format, "CSV and JSON have a row for each line", "table|csv|json"},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {.synopsis = "[FILE|FUNCTION...]",
                   .summary =
                       "Prints source with each line's count, the share of its branches that were taken,"
                       " and its sampled time or a metric.\nWith no name it prints every file that has any of them.",
                   .options = options};
    source_spell_out_folders(argc, argv);
    g_auto(Settings) settings = {0};
    if (!command_parse(&usage, &argc, &argv, &settings, error) || !format_parse(format, &annotation.format, error))
        return 1;
    if (run_choice_has_window(&choice))
        return !fail_usage(error, "lines are stored for a whole run, and not by time; drop --since and --until."
                                  " 'profctl query runs' takes them, and lists the runs of that time");
    g_autoptr(Database) database = annotation.database = storage_open(&settings, false, error);
    if (!database)
        return 1;
    database_run_script(database, "PRAGMA temp_store = MEMORY; BEGIN");
    annotation.folders = folders;
    bool is_done = (annotation.run = run_choice_open(&choice, database, error)) &&
                   (!metric || metric_choose(database, annotation.run, metric, &annotation.metric, error));
    for (int i = 1; is_done && i < MAX(argc, 2); i++)
        is_done = annotate(&annotation, i < argc ? argv[i] : NULL, error);
    if (annotation.renderer)
        renderer_finish(annotation.renderer);
    if (!is_done)
        return 1;
    g_autoptr(GString) remarks = g_string_new(NULL);
    metric_describe(&annotation.metric, remarks);
    caveats_add(database, annotation.run, false, remarks);
    remark("%s: %d excerpt%s shown%s", run_name(database, annotation.run), annotation.printed,
           plural(annotation.printed), remarks->str);
    if (annotation.shows_others)
        remark(
            "'In others' is counted for other functions: an inlined call's is its caller's, at the line of the call");
    return 0;
}
