#include "daemon/tracer/tracer.h"

#include "daemon/tracer/attach.h"
#include "daemon/tracer/program.h"

#include <signal.h>
#include <stdio.h>

typedef struct {
    char **patterns, **captures, **pids;
    char *program, *database;
    Choices *choices;
    Server *server;
    Attached *attached; /* may be NULL */
} Tracer;

/* Its standard error is the user's. */
static void tell_user(const char *domain, GLogLevelFlags level, const char *message, void *unused) {
    (void)domain, (void)unused;
    g_autofree char *text = text_for_terminal(message);
    if (!(level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO)))
        fprintf(stderr, "%s: %s\n", g_get_prgname(), text);
}

static bool parse_options(Tracer *tracer, int argc, char **argv, GError **error) {
    GOptionEntry entries[] = {
        {"trace", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &tracer->patterns, NULL, NULL},
        {"capture", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &tracer->captures, NULL, NULL},
        {"pid", 0, 0, G_OPTION_ARG_STRING_ARRAY, &tracer->pids, NULL, NULL},
        {"program", 0, 0, G_OPTION_ARG_FILENAME, &tracer->program, NULL, NULL},
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &tracer->database, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, entries, NULL);
    return g_option_context_parse(context, &argc, &argv, error) &&
           ((tracer->database && (tracer->program || tracer->pids)) ||
            fail_usage(error, "this is for 'profctl record --trace' to start"));
}

static bool prepare(Tracer *tracer, GError **error) {
    if (tracer->pids)
        attach_block_signals();
    tracer->choices = choices_new(tracer->patterns, tracer->captures);
    if (!(tracer->server = server_start(tracer->choices, error)))
        return false;
    if (tracer->program)
        return program_check(tracer->program, tracer->choices, error);
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (char **pid = tracer->pids; *pid; pid++)
        g_array_append_vals(pids, &(uint32_t){(uint32_t)g_ascii_strtoull(*pid, NULL, 10)}, 1);
    return (tracer->attached = attach_prepare(pids, tracer->choices, tracer->server, error));
}

static bool release(Tracer *tracer, GError **error) {
    return !tracer->attached || attach_release(g_steal_pointer(&tracer->attached), error);
}

static bool store(Tracer *tracer, int64_t run, GError **error) {
    g_autoptr(GError) mismatch = NULL;
    if (!choices_check(tracer->choices, &mismatch))
        g_message("%s", mismatch->message);
    g_autoptr(Database) database = database_open_for_writing(tracer->database, error);
    if (!database)
        return false;
    database_begin(database);
    choices_store(tracer->choices, database, run);
    return database_commit(database, error);
}

static bool obey(Tracer *tracer, const char *order, GError **error) {
    if (*order == WIRE_TRACER_PATCH)
        return !tracer->attached || attach_patch(tracer->attached, error);
    if (*order == WIRE_TRACER_RELEASE)
        return release(tracer, error);
    return store(tracer, g_ascii_strtoll(order + 1, NULL, 10), error);
}

int tracer_main(int argc, char **argv) {
    static Tracer tracer; /* its threads use it for as long as the process lasts */
    g_set_prgname("profctl record");
    g_log_set_default_handler(tell_user, NULL);
    signal(SIGPIPE, SIG_IGN);
    g_autoptr(GError) error = NULL;
    if (!parse_options(&tracer, argc, argv, &error) || !prepare(&tracer, &error)) {
        printf("%c%d\n", WIRE_TRACER_FAILED, error_report(error));
        return 1;
    }
    printf("%.*s\n", (int)sizeof(WireKey), (const char *)server_key(tracer.server));
    for (char order[64]; fflush(stdout) == 0 && fgets(order, sizeof order, stdin); g_clear_error(&error))
        if (obey(&tracer, order, &error))
            puts("");
        else
            printf("%c%d\n", WIRE_TRACER_FAILED, error_report(error));
    return release(&tracer, &error) ? 0 : error_report(error);
}
