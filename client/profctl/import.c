#include "client/profctl/command.h"
#include "client/profctl/import/formats.h"
#include "client/profctl/verbs.h"
#include "schema/store/writer.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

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

/* A pipe has no size to go by, so the limit is checked while reading too. */
static GString *read_file(const char *path, int64_t *written_at_ns, GError **error) {
    g_autoptr(FILE) file = fopen(path, "re");
    g_autoptr(GString) bytes = g_string_new(NULL);
    struct stat status = {0};
    bool is_too_large = file && fstat(fileno(file), &status) == 0 && status.st_size > IMPORT_MOST_BYTES;
    *written_at_ns = CLAMP(status.st_mtim.tv_sec, 0, G_MAXUINT32) * INT64_C(1000000000);
    char chunk[1 << 16];
    for (size_t size; file && !is_too_large && (size = fread(chunk, 1, sizeof chunk, file));)
        is_too_large = g_string_append_len(bytes, chunk, (gssize)size)->len > IMPORT_MOST_BYTES;
    if (!file || ferror(file))
        (void)fail(error, "cannot read %s: %s", path, g_strerror(errno));
    else if (is_too_large)
        (void)fail(error, "%s is larger than the limit of %d MB; split it, or profile a shorter run", path,
                   IMPORT_MOST_BYTES / 1000000);
    else
        return g_steal_pointer(&bytes);
    return NULL;
}

static bool store(Settings *settings, const GPtrArray *runs, GError **error) {
    G_GNUC_UNUSED g_autoptr(Control) daemon = command_find_daemon(settings); /* whose database is the default */
    g_autoptr(Database) database = database_open_for_writing(settings->database_path, error);
    if (!database)
        return false;
    Writer writer = writer_begin(database);
    for (guint i = 0; i < runs->len; i++)
        writer_add_run(&writer, runs->pdata[i]);
    return writer_commit(&writer, error);
}

static void report(const Run *run, const char *path, bool has_clock_rate) {
    g_autofree char *name = text_for_terminal(path);
    printf("run %ld: %s, read as %s\n", run->id, name, run->imported_from);
    if (run->import_note)
        remark("%s", run->import_note);
    if (has_clock_rate && run->is_untimed)
        remark("--clock-rate does not apply, since that format has no times");
}

int verb_import(int argc, char **argv, GError **error) {
    g_autofree char *label = NULL;
    g_autofree char *rate_text = NULL;
    GOptionEntry entries[] = {
        {"label", 0, 0, G_OPTION_ARG_STRING, &label, "A name to find the runs by", "LABEL"},
        {"clock-rate", 0, 0, G_OPTION_ARG_STRING, &rate_text,
         "Turn cycles or folded counts into time, at a rate such as 2.4GHz or 99Hz", "RATE"},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {.synopsis = "FILE...",
                   .summary = "Makes a run of each file, which may be " IMPORT_FORMATS ".\n"
                              "If one of them cannot be read, none is stored.",
                   .options = entries};
    g_auto(Settings) settings = {0};
    double rate = 0;
    if (!command_parse(&usage, &argc, &argv, &settings, error) ||
        (rate_text && !parse_clock_rate(rate_text, &rate, error)))
        return 1;
    if (argc < 2)
        return fail_usage(error, "name a file to import: " IMPORT_FORMATS);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    for (int i = 1; i < argc; i++) {
        int64_t written_at_ns;
        g_autoptr(GString) bytes = read_file(argv[i], &written_at_ns, error);
        Run *run = bytes ? formats_read(argv[i], bytes, rate, error) : NULL;
        if (!run)
            return 1;
        run->started_at_ns = MIN(run->started_at_ns, written_at_ns + COPYING_NS) - run->duration_ns;
        run->label = run_text(run, label);
        g_ptr_array_add(runs, run);
    }
    if (!store(&settings, runs, error))
        return 1;
    for (guint i = 0; i < runs->len; i++)
        report(runs->pdata[i], argv[i + 1], rate > 0);
    return 0;
}
