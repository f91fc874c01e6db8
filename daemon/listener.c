#include "daemon/listener.h"

#include "schema/common/control.h"

#include "schema/common/keys.h"

#include <errno.h>
#include <event2/util.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static bool take_from_systemd(Listener *listener, GError **error) {
    struct sockaddr_un address = {0};
    socklen_t size = sizeof address - 1;
    listener->fd = SD_LISTEN_FDS_START;
    if (sd_is_socket_unix(listener->fd, SOCK_STREAM, 1, NULL, 0) <= 0 ||
        getsockname(listener->fd, (struct sockaddr *)&address, &size) != 0)
        return fail(error, "systemd passed something other than a Unix stream socket; use ListenStream= with a path");
    listener->path = g_strdup(address.sun_path);
    evutil_make_socket_nonblocking(listener->fd);
    return true;
}

static bool already_running(const Listener *listener, GError **error) {
    g_set_error(error, PROFD_ERROR, PROFD_ERROR_ALREADY_RUNNING,
                "a daemon is already running at %s; stop it with 'profd stop', or choose another --socket",
                listener->path);
    return false;
}

static bool open_lock_file(Listener *listener, GError **error) {
    g_autofree char *folder = g_path_get_dirname(listener->path);
    g_autofree char *path = g_strconcat(listener->path, WIRE_LOCK_SUFFIX, NULL);
    if (g_mkdir_with_parents(folder, 0700) != 0 ||
        (listener->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)) < 0)
        return fail(error, "cannot create %s: %s; choose another path with --socket", path, g_strerror(errno));
    return true;
}

static bool lock(Listener *listener, GError **error) {
    return open_lock_file(listener, error) &&
           (flock(listener->lock_fd, LOCK_EX | LOCK_NB) == 0 || already_running(listener, error));
}

/* The key stays in the file, so that programs which have it can reach the next daemon too. */
static bool find_or_make_key(Listener *listener) {
    if (pread(listener->lock_fd, &listener->key, sizeof listener->key, 0) == sizeof listener->key)
        return true;
    return keys_make(&listener->key) &&
           pwrite(listener->lock_fd, &listener->key, sizeof listener->key, 0) == sizeof listener->key;
}

static void open_keyed_socket(Listener *listener) {
    if (listener->lock_fd < 0 && !open_lock_file(listener, NULL))
        return; /* a system unit may not write beside its socket, and has a network namespace of its own anyway */
    bool has_key = find_or_make_key(listener);
    struct sockaddr_un address = wire_keyed_address(&listener->key);
    int fd = has_key ? socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0) : -1;
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0) {
        listener->keyed_fd = fd;
        return;
    }
    g_message("processes that change their user or root folder cannot connect: %s", g_strerror(errno));
    if (fd >= 0)
        close(fd);
}

static bool remove_stale_socket(const Listener *listener, GError **error) {
    struct stat status;
    if (lstat(listener->path, &status) != 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return fail(error, "%s exists and is not a socket; move it away, or choose another --socket", listener->path);
    g_autoptr(Control) other = control_connect(listener->path, NULL); /* systemd listens without the lock */
    if (other)
        return already_running(listener, error);
    unlink(listener->path);
    return true;
}

static bool create(Listener *listener, GError **error) {
    struct sockaddr_un address;
    if (!control_address(listener->path, &address, error) || !lock(listener, error) ||
        !remove_stale_socket(listener, error))
        return false;
    listener->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* The file that bind() makes takes the socket's own mode. */
    listener->is_ours = listener->fd >= 0 && fchmod(listener->fd, 0600) == 0 &&
                        bind(listener->fd, (struct sockaddr *)&address, sizeof address) == 0;
    if (!listener->is_ours || stat(listener->path, &listener->file) != 0 || listen(listener->fd, SOMAXCONN) != 0)
        return fail(error, "cannot listen at %s: %s; choose another path with --socket", listener->path,
                    g_strerror(errno));
    return true;
}

bool listener_open(Listener *listener, const char *socket_path, GError **error) {
    *listener = (Listener){.fd = -1, .keyed_fd = -1, .lock_fd = -1};
    bool is_activated = sd_listen_fds(1) > 0;
    if (!is_activated)
        listener->path = g_strdup(socket_path);
    if (is_activated ? take_from_systemd(listener, error) : create(listener, error)) {
        setsockopt(listener->fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
        open_keyed_socket(listener);
        return true;
    }
    listener_close(listener);
    return false;
}

bool listener_is_cut_off(const Listener *listener) {
    struct stat now;
    if (!listener->is_ours)
        return false;
    if (stat(listener->path, &now) != 0)
        return errno == ENOENT;
    return now.st_dev != listener->file.st_dev || now.st_ino != listener->file.st_ino;
}

void listener_remove_folder(const Listener *listener) {
    g_autofree char *lock_path = g_strconcat(listener->path, WIRE_LOCK_SUFFIX, NULL);
    g_autofree char *folder = g_path_get_dirname(listener->path);
    unlink(lock_path);
    unlink(listener->path);
    rmdir(folder);
}

void listener_close(Listener *listener) {
    if (listener->is_ours && !listener_is_cut_off(listener))
        unlink(listener->path);
    if (listener->fd >= 0)
        close(listener->fd);
    if (listener->keyed_fd >= 0)
        close(listener->keyed_fd);
    if (listener->lock_fd >= 0)
        close(listener->lock_fd);
    g_free(listener->path);
    *listener = (Listener){.fd = -1, .keyed_fd = -1, .lock_fd = -1};
}
