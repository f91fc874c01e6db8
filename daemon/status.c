/* profd status and profd stop: orders to a daemon that is running. */
#include "daemon/verbs.h"
#include "schema/common/control.h"

#include <stdio.h>

static Control *connect_or_say_so(const Settings *settings, GKeyFile **status, GError **error) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(Control) control = control_connect(settings->socket_path, &failure);
    *status = control ? control_status(control, &failure) : NULL;
    if (*status && !control_status_stands_in(*status))
        return g_steal_pointer(&control);
    g_autofree char *path = text_for_terminal(settings->socket_path);
    if (*status || g_error_matches(failure, PROFD_ERROR, PROFD_ERROR_NO_DAEMON))
        printf("profd is not running at %s%s\n", path, *status ? ", except for a 'profctl record' that goes on" : "");
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

bool verb_stop(const Settings *settings, GError **error) {
    g_autoptr(GKeyFile) status = NULL;
    g_autoptr(Control) control = connect_or_say_so(settings, &status, error);
    if (!control)
        return !*error;
    if (!control_stop(control, error)) {
        g_prefix_error(error, "not stopped: ");
        return false;
    }
    printf("profd has stored everything and stopped\n");
    return true;
}

G_GNUC_PRINTF(2, 3) static void print_row(const char *heading, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_for_terminal(text);
    printf("%-10s%s\n", heading, safe);
}

static char *size_of(GKeyFile *status, const char *key) {
    return g_format_size(g_key_file_get_uint64(status, STATUS_GROUP, key, NULL));
}

bool verb_status(const Settings *settings, GError **error) {
    g_autoptr(GKeyFile) status = NULL;
    g_autoptr(Control) control = connect_or_say_so(settings, &status, error);
    if (!control)
        return false;
    g_autofree char *database = control_status_database(status);
    g_autofree char *size = size_of(status, "database_bytes");
    g_autofree char *log_size = size_of(status, "log_bytes");
    g_autofree char *cap = size_of(status, "size_cap");
    g_autofree char *clock = g_key_file_get_string(status, STATUS_GROUP, "clock", NULL);
    g_autofree char *removals = g_key_file_get_string(status, STATUS_GROUP, "removals", NULL);
    g_autofree char *problem = g_key_file_get_string(status, STATUS_GROUP, "problem", NULL);
    g_autofree char *warning = g_key_file_get_string(status, STATUS_GROUP, "warning", NULL);
    printf("profd is running (pid %d)\n", g_key_file_get_integer(status, STATUS_GROUP, "pid", NULL));
    print_row("socket", "%s", settings->socket_path);
    print_row("database", "%s (size %s, log %s, cap %s)", database, size, log_size, cap);
    if (g_key_file_get_boolean(status, STATUS_GROUP, "is_remote", NULL))
        print_row("journal", "rollback, since the database may be on a network file system");
    print_row("clients", "%d", g_key_file_get_integer(status, STATUS_GROUP, "clients", NULL));
    int64_t rate_hz = g_key_file_get_int64(status, STATUS_GROUP, "rate_hz", NULL);
    print_row("rate", "%ld samples a second of linked programs", rate_hz);
    print_row("clock", "%s", clock ? clock : "");
    print_row("dropped", "%ld events", g_key_file_get_int64(status, STATUS_GROUP, "dropped_events", NULL));
    if (removals)
        print_row("removed", "%s", removals);
    if (problem)
        print_row("problem", "%s; totals are kept in memory until then", problem);
    if (warning)
        print_row("warning", "%s", warning);
    return true;
}
