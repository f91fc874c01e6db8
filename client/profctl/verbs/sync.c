#include "client/profctl/analysis/storage.h"
#include "client/profctl/analysis/window.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/verbs.h"

int verb_sync(int argc, char **argv, GError **error) {
    Usage usage = {.summary = "Returns once the daemon has stored everything that programs have counted so far."};
    g_auto(Settings) settings = {0};
    if (!command_parse(&usage, &argc, &argv, &settings, error))
        return 1;
    if (argc > 1)
        return fail_usage(error, "unexpected '%s'; see 'profctl sync --help'", argv[1]);
    g_autoptr(Control) daemon = control_connect(settings.socket_path, error);
    int64_t began_at_ns = unix_now_ns();
    g_autoptr(GKeyFile) status =
        daemon && control_order(daemon, WIRE_ORDER_SYNC, NULL, error) ? control_status(daemon, error) : NULL;
    if (!status)
        return 1;
    g_autofree char *path = control_status_database(status);
    g_autoptr(Database) database =
        g_key_file_has_key(status, STATUS_GROUP, "removals", NULL) ? database_open_for_reading(path, NULL) : NULL;
    if (database)
        storage_tell_removals(database, began_at_ns);
    return 0;
}
