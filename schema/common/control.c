#include "schema/common/control.h"

#include "schema/wire/process_stat.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

/* The loop answers a status itself; other orders wait for the disk. */
enum { STATUS_TIMEOUT_S = 5, ORDER_TIMEOUT_S = 120 };

struct Control {
    int fd;
    char *socket_path;
};

bool control_address(const char *socket_path, struct sockaddr_un *address, GError **error) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (g_strlcpy(address->sun_path, socket_path, sizeof address->sun_path) < sizeof address->sun_path)
        return true;
    g_set_error(error, PROFD_ERROR, PROFD_ERROR_NO_DAEMON,
                "the socket path %s is longer than the %zu bytes that Linux allows; set PROFD_SOCKET to a shorter one",
                socket_path, sizeof address->sun_path - 1);
    return false;
}

static void set_timeout(const Control *control, int option, int seconds) {
    struct timeval timeout = {.tv_sec = seconds};
    setsockopt(control->fd, SOL_SOCKET, option, &timeout, sizeof timeout);
}

Control *control_connect(const char *socket_path, GError **error) {
    struct sockaddr_un address;
    if (!control_address(socket_path, &address, error))
        return NULL;
    g_autoptr(Control) control = g_new(Control, 1);
    *control = (Control){socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), g_strdup(socket_path)};
    set_timeout(control, SO_SNDTIMEO, STATUS_TIMEOUT_S);
    if (connect(control->fd, (struct sockaddr *)&address, sizeof address) == 0)
        return g_steal_pointer(&control);
    if (errno == ENOENT || errno == ECONNREFUSED || errno == ENOTDIR)
        g_set_error(error, PROFD_ERROR, PROFD_ERROR_NO_DAEMON,
                    "no daemon is running at %s; start one with 'profd start'", socket_path);
    else
        (void)fail(error, "cannot connect to %s: %s; a daemon serves only the user who started it", socket_path,
                   g_strerror(errno));
    return NULL;
}

void control_free(Control *control) {
    if (!control)
        return;
    if (control->fd >= 0)
        close(control->fd);
    g_free(control->socket_path);
    g_free(control);
}

static bool receive(const Control *control, void *bytes, size_t size, GError **error) {
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(control->fd, (char *)bytes + done, size - done, 0);
        if (got > 0)
            done += (size_t)got;
        else if (got < 0 && errno == EAGAIN)
            return fail(error, "the daemon at %s does not answer; is it paused?", control->socket_path);
        else if (got == 0 || errno != EINTR)
            return fail(error,
                        "the daemon at %s closed the connection; it has stopped, or it is another user's or version",
                        control->socket_path);
    }
    return true;
}

static char *exchange(Control *control, WireMessageKind kind, const void *body, uint32_t size, GError **error) {
    WireMessageHeader header = wire_message_header(kind, size);
    struct iovec parts[] = {{&header, sizeof header}, {(void *)body, size}};
    set_timeout(control, SO_RCVTIMEO, kind == WIRE_ORDER_STATUS ? STATUS_TIMEOUT_S : ORDER_TIMEOUT_S);
    /* If this fails, so does the receive, which says why. */
    sendmsg(control->fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts)}, MSG_NOSIGNAL);
    if (!receive(control, &header, sizeof header, error))
        return NULL;
    if (header.magic != WIRE_MESSAGE_MAGIC || header.size > WIRE_MAX_MESSAGE_SIZE) {
        (void)fail(error, "what listens at %s is not profd; choose another path with --socket", control->socket_path);
        return NULL;
    }
    g_autofree char *text = g_malloc0(header.size + 1);
    if (!receive(control, text, header.size, error) || (header.kind != WIRE_REPLY_DONE && !fail(error, "%s", text)))
        return NULL;
    return g_steal_pointer(&text);
}

int control_fd(const Control *control) { return control->fd; }

bool control_is_connected(const Control *control) { return poll(&(struct pollfd){.fd = control->fd}, 1, 0) == 0; }

bool control_order(Control *control, WireMessageKind kind, const WireRun *run, GError **error) {
    g_autofree char *reply = exchange(control, kind, run, run ? sizeof *run : 0, error);
    return reply;
}

bool control_pause(Control *control, WirePause pause, int *processes, GError **error) {
    g_autofree char *reply = exchange(control, WIRE_ORDER_PAUSE, &pause, sizeof pause, error);
    *processes += reply ? (int)g_ascii_strtoll(reply, NULL, 10) : 0;
    return reply;
}

char *control_watch(Control *control, WireMessageKind kind, const WireWatch *watch, GError **error) {
    return exchange(control, kind, watch, sizeof *watch, error);
}

GKeyFile *control_status(Control *control, GError **error) {
    g_autofree char *reply = exchange(control, WIRE_ORDER_STATUS, NULL, 0, error);
    g_autoptr(GKeyFile) status = g_key_file_new();
    if (!reply || !g_key_file_load_from_data(status, reply, (gsize)-1, G_KEY_FILE_NONE, error))
        return NULL;
    return g_steal_pointer(&status);
}

char *control_status_database(GKeyFile *status) {
    g_autofree char *uri = g_key_file_get_string(status, STATUS_GROUP, "database", NULL);
    char *path = uri ? g_filename_from_uri(uri, NULL, NULL) : NULL;
    return path ? path : g_strdup("");
}

bool control_status_stands_in(GKeyFile *status) {
    return g_key_file_get_boolean(status, STATUS_GROUP, "stands_in", NULL);
}

bool control_stop(Control *control, GError **error) {
    if (!control_order(control, WIRE_ORDER_STOP, NULL, error))
        return false;
    char nothing;
    receive(control, &nothing, 1, NULL); /* connections are the last thing that it closes */
    return true;
}

bool control_identify_process(WireProcessId *process) {
    g_autofree char *path = g_strdup_printf("/proc/%" G_GUINT64_FORMAT "/stat", process->pid);
    g_autofree char *text = NULL;
    WireProcessStat stat;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !wire_parse_process_stat(text, &stat))
        return false;
    process->start_time = stat.start_time;
    return !stat.is_zombie;
}

bool control_is_same_process(WireProcessId process) {
    WireProcessId found = {.pid = process.pid};
    control_identify_process(&found);
    return found.start_time && found.start_time == process.start_time;
}
