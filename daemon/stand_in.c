#include "daemon/stand_in.h"

#include "schema/common/control.h"

enum { ATTEMPTS = 250, PAUSE_US = 20000 };

/* Returns whether the socket may soon be free. A daemon that has the lock and does not answer is starting or stopping.
 */
static bool make_way(const char *socket_path, GError **error) {
    gint64 asked_at_us = g_get_monotonic_time();
    g_autoptr(Control) control = control_connect(socket_path, NULL);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GKeyFile) status = control ? control_status(control, &failure) : NULL;
    if (status && !control_status_stands_in(status))
        return false;
    if (failure && g_get_monotonic_time() - asked_at_us > G_USEC_PER_SEC) {
        g_clear_error(error);
        return fail(error, "%s", failure->message);
    }
    if (!status || !control_stop(control, NULL))
        g_usleep(PAUSE_US);
    return true;
}

bool serve_in_place_of_stand_in(const Settings *settings, const ServeOptions *options, GError **error) {
    for (int attempt = 0; !serve(settings, options, error); attempt++) {
        if ((*error)->code != PROFD_ERROR_ALREADY_RUNNING || attempt == ATTEMPTS ||
            !make_way(settings->socket_path, error))
            return false;
        g_clear_error(error);
    }
    return true;
}
