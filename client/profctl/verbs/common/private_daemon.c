#include "client/profctl/verbs/common/private_daemon.h"

#include "schema/common/control.h"
#include "schema/common/prefix.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>

#define SOCKET_NAME "sock"

void private_daemon_leave_session(void *unused) {
    (void)unused;
    setsid();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool wait_until_ready(const PrivateDaemon *daemon, int complaints, GError **error) {
    char text[WIRE_MAX_MESSAGE_SIZE] = {0};
    if (read(daemon->output, text, sizeof "ready") > 0)
        return true;
    if (read(complaints, text, sizeof text - 1) <= 0)
        return fail(error, "the daemon died while starting; 'profd run' shows why");
    return fail(error, "%s", g_strchomp(text) + (g_str_has_prefix(text, "profd: ") ? strlen("profd: ") : 0));
}

/* Build sandboxes set TMPDIR to paths that are too long for a socket. */
static char *make_socket_folder(GError **error) {
    const char *parents[] = {g_get_tmp_dir(), "/tmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
        g_autofree char *folder = g_build_filename(parents[i], "profd-XXXXXX", NULL);
        bool fits = strlen(folder) + sizeof "/" SOCKET_NAME <= sizeof(struct sockaddr_un){0}.sun_path;
        if (fits && g_path_is_absolute(folder) && g_mkdtemp(folder))
            return g_steal_pointer(&folder);
    }
    (void)fail(error, "cannot make a folder in /tmp: %s; set TMPDIR to a short, writable path", g_strerror(errno));
    return NULL;
}

static void add_sockets_in(const char *parent, GStrvBuilder *sockets) {
    g_autoptr(GDir) folders = g_dir_open(parent, 0, NULL);
    for (const char *name; folders && (name = g_dir_read_name(folders));) {
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        g_autofree char *socket = g_build_filename(folder, SOCKET_NAME, NULL);
        GStatBuf status;
        if (g_pattern_match_simple("profd-??????", name) && g_lstat(folder, &status) == 0 && status.st_uid == geteuid())
            g_strv_builder_add(sockets, socket);
    }
}

char **private_daemon_sockets(void) {
    g_autoptr(GStrvBuilder) sockets = g_strv_builder_new();
    add_sockets_in(g_get_tmp_dir(), sockets);
    if (!settings_same_file(g_get_tmp_dir(), "/tmp"))
        add_sockets_in("/tmp", sockets);
    return g_strv_builder_end(sockets);
}

PrivateDaemon *private_daemon_start(const Settings *settings, PrivateRole role, const char *socket_path,
                                    GError **error) {
    g_autofree char *folder = socket_path ? NULL : make_socket_folder(error);
    if (!socket_path && !folder)
        return NULL;
    PrivateDaemon *daemon = g_new(PrivateDaemon, 1);
    *daemon =
        (PrivateDaemon){.socket_path = folder ? g_build_filename(folder, SOCKET_NAME, NULL) : g_strdup(socket_path),
                        .lifeline = -1,
                        .output = -1};
    g_autofree char *program = installed_path("bin/profd");
    g_autofree char *size_cap = g_strdup_printf("%ld", settings->size_cap);
    static char *const role_options[] = {[PRIVATE_RESUMING] = "--resume", [PRIVATE_STAND_IN] = "--stand-in"};
    char *argv[] = {program,
                    "run",
                    "--private",
                    "--socket",
                    daemon->socket_path,
                    "--db",
                    settings->database_path,
                    "--size-cap",
                    size_cap,
                    "--rate=0",
                    role_options[role],
                    NULL};
    /* While the command runs this process takes in orphans, so a daemon would become its child in any case. */
    bool is_child = role != PRIVATE_FIRST;
    int complaints = -1;
    bool is_ready =
        g_spawn_async_with_pipes(NULL, argv, NULL, G_SPAWN_CLOEXEC_PIPES | (is_child ? G_SPAWN_DO_NOT_REAP_CHILD : 0),
                                 private_daemon_leave_session, NULL, is_child ? &daemon->child : NULL,
                                 &daemon->lifeline, &daemon->output, &complaints, error) &&
        wait_until_ready(daemon, complaints, error);
    close(complaints);
    if (is_ready)
        return daemon;
    if (daemon->child)
        waitpid(daemon->child, NULL, 0);
    private_daemon_release(daemon, false);
    if (folder)
        g_rmdir(folder);
    return NULL;
}

void private_daemon_release(PrivateDaemon *daemon, bool wait) {
    if (!daemon)
        return;
    close(daemon->lifeline);
    for (char byte; wait && read(daemon->output, &byte, 1) > 0;) {
    }
    close(daemon->output);
    g_free(daemon->socket_path);
    g_free(daemon);
}
