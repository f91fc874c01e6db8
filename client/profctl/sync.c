#include "client/profctl/command.h"
#include "client/profctl/verbs.h"

int verb_sync(int argc, char **argv, GError **error) {
    Usage usage = {.summary = "Returns once the daemon has stored everything that programs have counted so far."};
    g_auto(Settings) settings = {0};
    if (!command_parse(&usage, &argc, &argv, &settings, error))
        return 1;
    if (argc > 1)
        return fail_usage(error, "unexpected '%s'; see 'profctl sync --help'", argv[1]);
    g_autoptr(Control) daemon = control_connect(settings.socket_path, error);
    return !(daemon && control_order(daemon, WIRE_ORDER_SYNC, NULL, error));
}
