#include "client/profctl/analysis/storage.h"
#include "client/profctl/analysis/window.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/import/foreign.h"
#include "client/profctl/verbs/import/formats.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/store/writer.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gzFile, gzclose, NULL)

/* Sources that were copied along with a file may be this much newer, and `annotate` should not warn of that. */
static const int64_t COPYING_NS = 2000000000;

static bool parse_clock_rate(const char *text, double *rate, GError **error) {
    static const struct {
        const char *suffix;
        double factor;
    } units[] = {{"", 1}, {"Hz", 1}, {"kHz", 1e3}, {"MHz", 1e6}, {"GHz", 1e9}};
    char *suffix;
    double number = g_ascii_strtod(text, &suffix);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        *rate = number * units[i].factor;
        if (!g_ascii_strcasecmp(suffix + (*suffix == ' '), units[i].suffix) && *rate >= 1e-3 && *rate <= 1e12)
            return true;
    }
    return fail_usage(error, "--clock-rate cannot be '%s'; give cycles or counts a second, such as 2.4GHz or 99Hz",
                      text);
}

/* zlib passes on as it is what is not gzipped. A pipe has no size to go by, so the limit is checked while reading too.
 */
static GString *read_file(const char *path, int64_t *written_at_ns, GError **error) {
    struct stat status = {0};
    bool is_too_large = stat(path, &status) == 0 && status.st_size > IMPORT_MOST_BYTES;
    *written_at_ns = CLAMP(status.st_mtim.tv_sec, 0, G_MAXUINT32) * INT64_C(1000000000);
    g_auto(gzFile) file = gzopen(path, "re");
    g_autoptr(GString) bytes = g_string_new(NULL);
    char chunk[1 << 16];
    for (int size; file && (size = gzread(file, chunk, sizeof chunk)) > 0;)
        if ((is_too_large |= g_string_append_len(bytes, chunk, size)->len > IMPORT_MOST_BYTES))
            break;
    int trouble = Z_ERRNO;
    if (file)
        gzerror(file, &trouble);
    const char *advice = foreign_advice(bytes);
    if (trouble == Z_ERRNO)
        (void)fail(error, "cannot read %s: %s", path, g_strerror(errno));
    else if (advice) /* of more use than the limit */
        (void)fail(error, "%s is %s", path, advice);
    else if (is_too_large)
        (void)fail(error, "%s is larger than the limit of %d MB; split it, or profile a shorter run", path,
                   IMPORT_MOST_BYTES / 1000000);
    else if (trouble != Z_OK)
        (void)fail(error, "%s is a gzip file that is %s; copy or record it again", path,
                   trouble == Z_BUF_ERROR ? "cut off" : "damaged");
    else
        return g_steal_pointer(&bytes);
    return NULL;
}

/* Only a file's main run gets the plain label, since `diff` takes runs with one label for repeats of each other. */
static void label_and_date(const GArray *runs, const char *label, int64_t written_at_ns) {
    for (guint i = 0; i < runs->len; i++) {
        const ImportedRun *one = &g_array_index(runs, ImportedRun, i);
        Run *run = one->run;
        g_autofree char *longer = label && i + 1 < runs->len ? g_strconcat(label, "/", one->measure, NULL) : NULL;
        run->label = run_text(run, longer ? longer : label);
        run->started_at_ns = MIN(run->started_at_ns, written_at_ns + COPYING_NS) - run->duration_ns;
    }
}

static bool store(Settings *settings, const GPtrArray *files, GError **error) {
    G_GNUC_UNUSED g_autoptr(Control) daemon = storage_find_daemon(settings); /* whose database is the default */
    g_autoptr(Database) database = database_open_for_writing(settings->database_path, error);
    if (!database)
        return false;
    int64_t began_at_ns = unix_now_ns();
    Writer writer = writer_begin(database);
    for (guint file = 0; file < files->len; file++) {
        const GArray *runs = files->pdata[file];
        for (guint i = 0; i < runs->len; i++)
            writer_add_run(&writer, g_array_index(runs, ImportedRun, i).run);
    }
    if (!writer_commit(&writer, error))
        return false;
    storage_after_adding(settings, database, began_at_ns);
    return true;
}

static void report(const GArray *runs, bool has_clock_rate) {
    for (guint i = 0; i < runs->len; i++) {
        const ImportedRun *one = &g_array_index(runs, ImportedRun, i);
        const Run *run = one->run;
        g_autofree char *line =
            g_strdup_printf("run %ld: %s, read as %s%s%s", run->id, run->command, run->import.format,
                            one->measure ? ": " : "", one->measure ? one->measure : "");
        g_autofree char *safe = text_for_terminal(line);
        puts(safe);
        if (run->import.note)
            remark("%s", run->import.note);
        if (has_clock_rate && run->import.clock_rate == 0)
            remark("--clock-rate does not apply, since that run has %s",
                   run->is_untimed ? "no cycles or counts of samples" : "times of its own");
    }
}

int verb_import(int argc, char **argv, GError **error) {
    g_autofree char *label = NULL;
    g_autofree char *rate_text = NULL;
    GOptionEntry entries[] = {
        {"label", 0, 0, G_OPTION_ARG_STRING, &label, "A name to find the runs by", "LABEL"},
        {"clock-rate", 0, 0, G_OPTION_ARG_STRING, &rate_text,
         "Turn cycles or counts of samples into time, at a rate such as 2.4GHz or 99Hz", "RATE"},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {.synopsis = "FILE...",
                   .summary =
                       "Makes a run of each file, which may be\n" IMPORT_FORMATS ".\n"
                       "A file with several events gives a run for each. If one file cannot be read, none is stored.",
                   .options = entries};
    g_auto(Settings) settings = {0};
    double rate = 0;
    if (!command_parse(&usage, &argc, &argv, &settings, error) ||
        (rate_text && !parse_clock_rate(rate_text, &rate, error)))
        return 1;
    if (argc < 2)
        return fail_usage(error, "name a file to import: " IMPORT_FORMATS);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int i = 1; i < argc; i++) {
        int64_t written_at_ns;
        g_autoptr(GString) bytes = read_file(argv[i], &written_at_ns, error);
        GArray *runs = bytes ? formats_read(argv[i], bytes, rate, error) : NULL;
        if (!runs)
            return 1;
        label_and_date(runs, label, written_at_ns);
        g_ptr_array_add(files, runs);
    }
    if (!store(&settings, files, error))
        return 1;
    for (guint i = 0; i < files->len; i++)
        report(files->pdata[i], rate > 0);
    return 0;
}
