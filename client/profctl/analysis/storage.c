#include "client/profctl/analysis/storage.h"

#include "client/profctl/analysis/window.h"
#include "schema/store/removals.h"

#include <glib/gstdio.h>

Control *storage_find_daemon(Settings *settings) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Control) control = control_connect(settings->socket_path, &error);
    g_autoptr(GKeyFile) status = control ? control_status(control, &error) : NULL;
    if (!status) {
        if (!g_error_matches(error, PROFD_ERROR, PROFD_ERROR_NO_DAEMON))
            remark("going on without the daemon: %s", error->message);
        return NULL;
    }
    g_autofree char *served = control_status_database(status);
    if (!settings->database_is_named) {
        g_free(settings->database_path);
        settings->database_path = g_strdup(served);
    }
    return settings_same_file(served, settings->database_path) ? g_steal_pointer(&control) : NULL;
}

void storage_tell_removals(Database *database, int64_t since_ns) {
    g_autofree char *removals = removals_describe(database, since_ns);
    if (removals)
        remark("%s; a higher size-cap keeps more, and a labelled run is never deleted", removals);
}

bool storage_sync(Settings *settings) {
    g_autoptr(Control) daemon = storage_find_daemon(settings);
    g_autoptr(GError) unsynced = NULL;
    if (daemon && !control_order(daemon, WIRE_ORDER_SYNC, NULL, &unsynced))
        remark("the latest calls are missing: %s", unsynced->message);
    return daemon;
}

void storage_after_adding(Settings *settings, Database *database, int64_t began_at_ns) {
    if (storage_sync(settings))
        storage_tell_removals(database, began_at_ns);
    else if (database_used_bytes(database) > settings->size_cap)
        remark("warning: %s is over the size cap, so the next recording removes older runs that have no label;"
               " raise size-cap in profd.conf",
               settings->database_path);
}

Database *storage_open(Settings *settings, bool for_writing, GError **error) {
    int64_t began_at_ns = unix_now_ns();
    bool has_daemon = storage_sync(settings);
    const char *path = settings->database_path;
    GStatBuf status;
    /* Where there is no database, the reader says so; a writer would create one. */
    bool writes = for_writing && g_stat(path, &status) == 0 && status.st_size > 0;
    Database *database = writes ? database_open_for_writing(path, error) : database_open_for_reading(path, error);
    if (database && has_daemon)
        storage_tell_removals(database, began_at_ns);
    return database;
}
