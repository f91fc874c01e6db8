#include "client/profctl/command.h"

#include "schema/store/removals.h"

#include <glib/gstdio.h>
#include <stdio.h>

bool command_parse(const Usage *usage, int *argc, char ***argv, Settings *settings, GError **error) {
    g_autoptr(GOptionContext) context = g_option_context_new(usage->synopsis);
    g_autofree char *name = g_strconcat("profctl ", (*argv)[0], NULL);
    g_set_prgname(name);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_strict_posix(context, usage->takes_command);
    if (usage->options)
        g_option_context_add_main_entries(context, usage->options, NULL);
    if (usage->more_options)
        g_option_context_add_main_entries(context, usage->more_options, NULL);
    if (settings)
        settings_add_options(settings, context, usage->takes_size_cap);
    g_autoptr(GError) wrong = NULL;
    if (!g_option_context_parse(context, argc, argv, &wrong))
        return fail_usage(error, "%s; see '%s --help'", wrong->message, name);
    if (*argc > 1 && g_str_equal((*argv)[1], "--")) { /* which GLib leaves if a later word looks like an option */
        (*argc)--;
        (*argv)++;
    }
    if (settings && !settings_resolve(settings, error))
        return false;
    if (settings)
        settings_find_host_daemon(settings);
    return true;
}

Control *command_find_daemon(Settings *settings) {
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

void command_tell_removals(Database *database, int64_t since_ns) {
    g_autofree char *removals = removals_describe(database, since_ns);
    if (removals)
        remark("%s; a higher size-cap keeps more, and a labelled run is never deleted", removals);
}

bool command_sync(Settings *settings) {
    g_autoptr(Control) daemon = command_find_daemon(settings);
    g_autoptr(GError) unsynced = NULL;
    if (daemon && !control_order(daemon, WIRE_ORDER_SYNC, NULL, &unsynced))
        remark("the latest calls are missing: %s", unsynced->message);
    return daemon;
}

void command_after_adding(Settings *settings, Database *database, int64_t began_at_ns) {
    if (command_sync(settings))
        command_tell_removals(database, began_at_ns);
    else if (database_used_bytes(database) > settings->size_cap)
        remark("warning: %s is over the size cap, so the next recording removes older runs that have no label;"
               " raise size-cap in profd.conf",
               settings->database_path);
}

Database *command_open_database(Settings *settings, bool for_writing, GError **error) {
    int64_t began_at_ns = command_now_ns();
    bool has_daemon = command_sync(settings);
    const char *path = settings->database_path;
    GStatBuf status;
    /* Where there is no database, the reader says so; a writer would create one. */
    bool writes = for_writing && g_stat(path, &status) == 0 && status.st_size > 0;
    Database *database = writes ? database_open_for_writing(path, error) : database_open_for_reading(path, error);
    if (database && has_daemon)
        command_tell_removals(database, began_at_ns);
    return database;
}

int64_t command_find_run(Database *database, const char *id_or_label, GError **error) {
    int64_t id = database_integer(database,
                                  "SELECT id FROM runs WHERE ?1 IS NULL OR ?1 IN (CAST(id AS TEXT), uuid, label)"
                                  " ORDER BY ?1 IN (CAST(id AS TEXT), uuid) DESC, id DESC LIMIT 1",
                                  SQL_TEXT(id_or_label));
    if (!database_check(database, error) || id)
        return id;
    if (id_or_label)
        return fail(error, "no run has the id or label '%s'; 'profctl query runs' lists them", id_or_label);
    return fail(error, "%s has no runs yet; run 'profctl record -- COMMAND', or a program built with 'profctl flags'",
                database_path(database));
}

void remark(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_for_terminal(text);
    fflush(stdout);
    fprintf(stderr, "%s\n", safe);
}

char *installed_path(const char *relative) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(self ? self : "/usr/bin/profctl", "..", "..", relative, NULL);
    return g_canonicalize_filename(path, NULL);
}
