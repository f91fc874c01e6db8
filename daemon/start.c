/* profd start: runs the daemon in the background, and returns once it is ready. */
#include "daemon/stand_in.h"
#include "daemon/verbs.h"
#include "schema/common/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The daemon's report through the pipe: a ProfdError as a digit followed by its message, or this. */
#define READY "ready"

enum { REPORT_FD = 3 };

static void redirect(int fd, const char *path, int flags) {
    int opened = open(path, flags | O_NOFOLLOW, 0600);
    if (opened < 0)
        opened = open("/dev/null", O_RDWR);
    if (opened >= 0 && opened != fd) {
        dup2(opened, fd);
        close(opened);
    }
}

static void report_ready(void *socket_path) {
    g_autofree char *log = g_strconcat(socket_path, ".log", NULL);
    redirect(STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    dprintf(REPORT_FD, READY);
    redirect(REPORT_FD, "/dev/null", O_WRONLY);
}

static _Noreturn void become_daemon(const Settings *settings, int report_fd) {
    setsid();
    dup2(report_fd, REPORT_FD);
    closefrom(REPORT_FD + 1);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        redirect(fd, "/dev/null", O_RDWR);
    g_autoptr(GError) error = NULL;
    if (chdir("/") == 0 &&
        serve_in_place_of_stand_in(settings, &(ServeOptions){.on_ready = report_ready, .data = settings->socket_path},
                                   &error))
        _exit(0);
    if (error) {
        g_warning("%s", error->message);
        dprintf(REPORT_FD, "%d%s", error->code, error->message);
    }
    _exit(1);
}

static bool launch(const Settings *settings, GError **error) {
    int report[2];
    pid_t pid = pipe(report) == 0 ? fork() : -1;
    if (pid < 0)
        return fail(error, "cannot start a process: %s", g_strerror(errno));
    if (pid == 0)
        become_daemon(settings, report[1]);
    close(report[1]);
    char text[WIRE_MAX_MESSAGE_SIZE] = {0};
    ssize_t size = read(report[0], text, sizeof text - 1);
    close(report[0]);
    if (size <= 0)
        return fail(error, "the daemon died while starting; 'profd run' shows why");
    if (!g_str_equal(text, READY)) {
        g_set_error_literal(error, PROFD_ERROR, *text - '0', text + 1);
        return false;
    }
    g_autofree char *database = text_for_terminal(settings->database_path);
    printf("profd is running (pid %d) and storing in %s\n", pid, database);
    return true;
}

static bool accept_running(const Settings *settings, GKeyFile *status, GError **error) {
    g_autofree char *database = control_status_database(status);
    int pid = g_key_file_get_integer(status, STATUS_GROUP, "pid", NULL);
    if (settings->database_is_named && !settings_same_file(database, settings->database_path))
        return fail(error,
                    "a daemon is already running (pid %d) with another database, %s; stop it with 'profd stop', or "
                    "choose another --socket",
                    pid, database);
    g_autofree char *shown = text_for_terminal(database);
    printf("profd is already running (pid %d) and storing in %s\n", pid, shown);
    return true;
}

bool verb_start(const Settings *settings, GError **error) {
    if (launch(settings, error))
        return true;
    g_autoptr(Control) control =
        (*error)->code == PROFD_ERROR_ALREADY_RUNNING ? control_connect(settings->socket_path, NULL) : NULL;
    g_autoptr(GKeyFile) status = control ? control_status(control, NULL) : NULL;
    if (!status)
        return false;
    g_clear_error(error);
    return accept_running(settings, status, error);
}
