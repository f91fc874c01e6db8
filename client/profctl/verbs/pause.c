#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/common/private_daemon.h"
#include "client/profctl/verbs/verbs.h"
#include "schema/common/control.h"
#include "schema/common/option.h"

#include <stdio.h>

static bool serves(Control *control, const char *database_path) {
    g_autoptr(GKeyFile) status = control_status(control, NULL);
    g_autofree char *served = status ? control_status_database(status) : NULL;
    return served && settings_same_file(served, database_path);
}

/* The user's daemon, and those that `record` has started for the same database, or for any if one process is meant. */
static bool order_daemons(Settings *settings, WirePause pause, int *processes, GError **error) {
    g_autoptr(Control) own = control_connect(settings->socket_path, NULL);
    if (own && (pause.pid || !settings->database_is_named || serves(own, settings->database_path)) &&
        !control_pause(own, pause, processes, error))
        return false;
    g_auto(GStrv) sockets = private_daemon_sockets();
    for (char **socket = sockets; *socket; socket++) {
        g_autoptr(Control) private =
            g_str_equal(*socket, settings->socket_path) ? NULL : control_connect(*socket, NULL);
        if (private && (pause.pid || serves(private, settings->database_path)))
            control_pause(private, pause, processes, NULL); /* it may end at any moment */
    }
    return true;
}

static int set_paused(int argc, char **argv, bool is_paused, GError **error) {
    g_autofree char *pid_text = NULL;
    GOptionEntry options[] = {
        {"pid", 'p', 0, G_OPTION_ARG_STRING, &pid_text, "This process alone (default: all that are running)", "PID"},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {.summary = is_paused ? "Stops counting and timing the calls of running programs, which run on."
                                        : "Counts and times the calls of paused programs again.",
                   .options = options};
    g_auto(Settings) settings = {0};
    if (!command_parse(&usage, &argc, &argv, &settings, error))
        return 1;
    if (argc > 1)
        return fail_usage(error, "unexpected '%s'; name a process with -p", argv[1]);
    int64_t pid = 0;
    if (!option_pid(pid_text, &pid, error))
        return 1;
    int processes = 0;
    if (!order_daemons(&settings, (WirePause){(uint32_t)pid, is_paused}, &processes, error))
        return 1;
    if (!processes && pid)
        return fail(error, "no daemon counts calls in process %ld; was it built with 'profctl flags'?", pid);
    if (!processes)
        return fail(error, "no daemon counts calls in any running program; see 'profd status'");
    printf("%s %d %s\n", is_paused ? "paused" : "resumed", processes, processes == 1 ? "process" : "processes");
    return 0;
}

int verb_pause(int argc, char **argv, GError **error) { return set_paused(argc, argv, true, error); }
int verb_resume(int argc, char **argv, GError **error) { return set_paused(argc, argv, false, error); }
