#include "daemon/service.h"
#include "daemon/stand_in.h"
#include "daemon/tracer/tracer.h"
#include "daemon/verbs.h"
#include "schema/wire/sampling.h"

#include <locale.h>
#include <stdio.h>
#include <unistd.h>

static gboolean is_private, resumes, stands_in, wants_version;

/* `profctl record` waits for this line. */
static void announce_ready(void *unused) {
    (void)unused;
    puts("ready");
    fflush(stdout);
}

static bool verb_run(const Settings *settings, GError **error) {
    if (!is_private)
        return serve_in_place_of_stand_in(settings, &(ServeOptions){0}, error);
    ServeOptions options = {
        .is_private = true, .resumes = resumes || stands_in, .stands_in = stands_in, .on_ready = announce_ready};
    return serve(settings, &options, error);
}

static const struct {
    const char *name, *summary;
    bool (*run)(const Settings *settings, GError **error);
} verbs[] = {
    {"start", "Start the daemon in the background; returns once it is ready", verb_start},
    {"stop", "Stop it; returns once everything is stored", verb_stop},
    {"status", "Show its clients, database, clock and drops; exits 0 only if it is ready", verb_status},
    {"run", "Run the daemon in the foreground, for a service manager", verb_run},
};

static GOptionContext *describe_usage(Settings *settings) {
    GOptionContext *context = g_option_context_new("start|stop|status|run");
    g_autoptr(GString) summary = g_string_new(
        "Collects calls and times from programs that have libprofshim, and stores them in SQLite.\n\nVerbs:");
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        g_string_append_printf(summary, "\n  %-8s%s", verbs[i].name, verbs[i].summary);
    g_option_context_set_summary(context, summary->str);
    g_option_context_set_description(
        context,
        "Settings are also read from ~/.config/profd/profd.conf. 'profctl --help' tells how to ask for results.");
    GOptionEntry entries[] = {
        {"rate", 0, 0, G_OPTION_ARG_STRING, &settings->rate_text,
         "Samples a second of each thread of a linked program; 0 for none (default " G_STRINGIFY(
             WIRE_DEFAULT_RATE_HZ) ")",
         "HZ"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &wants_version, "Print the version", NULL},
        {"private", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &is_private, "Serve one `profctl record`", NULL},
        {"resume", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &resumes, "Follow a private daemon", NULL},
        {"stand-in", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &stands_in, "Follow the user's own daemon", NULL},
        G_OPTION_ENTRY_NULL,
    };
    settings_add_options(settings, context, true);
    g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

static bool dispatch(int argc, char **argv, GError **error) {
    g_auto(Settings) settings = {0};
    g_autoptr(GOptionContext) context = describe_usage(&settings);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (wants_version)
        return puts("profd " PROFD_VERSION) >= 0;
    if (argc != 2)
        return fail_usage(error, "give one of start, stop, status or run; see 'profd --help'");
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (g_str_equal(argv[1], verbs[i].name)) {
            if (!settings_resolve(&settings, error))
                return false;
            if (verbs[i].run == verb_status) /* systemd starts and stops the host's */
                settings_find_host_daemon(&settings);
            return verbs[i].run(&settings, error);
        }
    return fail_usage(error, "unknown verb '%s'; see 'profd --help'", argv[1]);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc > 1 && g_str_equal(argv[1], "trace"))
        return tracer_main(argc - 1, argv + 1);
    g_set_prgname("profd");
    service_start_log();
    g_autoptr(GError) error = NULL;
    if (dispatch(argc, argv, &error))
        return 0;
    return error ? error_report(error) : 1;
}
