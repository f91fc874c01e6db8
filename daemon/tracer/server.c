#include "daemon/tracer/server.h"

#include "schema/common/keys.h"

#include <errno.h>
#include <unistd.h>

struct Server {
    Choices *choices;
    WireKey key;
    int socket;
    GMutex lock;
    GCond became_idle;
    unsigned connections;
    GArray *ready; /* NULL until they are asked for */
};

typedef struct {
    Server *server;
    int fd, pid;
} Connection;

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Rights;

static bool send_bytes(const Connection *connection, const void *bytes, size_t size, int fd) {
    Rights rights = {.header = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&rights.header), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = fd < 0 ? 0 : sizeof rights};
    return !size || sendmsg(connection->fd, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receive_bytes(const Connection *connection, void *bytes, size_t size, int *fd) {
    Rights rights = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = fd ? CMSG_LEN(sizeof *fd) : 0};
    bool is_whole = !size || recvmsg(connection->fd, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC) == (ssize_t)size;
    if (fd && rights.header.cmsg_len == CMSG_LEN(sizeof *fd))
        memcpy(fd, CMSG_DATA(&rights.header), sizeof *fd);
    return is_whole;
}

static bool take_result(const Connection *connection, const ModuleChoice *choice) {
    Server *server = connection->server;
    WireTraceResult result;
    if (!receive_bytes(connection, &result, sizeof result, NULL) || result.changed_functions > choice->choices->len)
        return false;
    g_autofree uint32_t *changed = g_new(uint32_t, result.changed_functions);
    if (!receive_bytes(connection, changed, result.changed_functions * sizeof *changed, NULL))
        return false;
    choices_note_result(server->choices, choice, result.status, changed, result.changed_functions);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    if (server->ready && result.status == WIRE_TRACED && choice->plan)
        g_array_append_vals(server->ready, &(ReadyModule){connection->pid, choice, result.position}, 1);
    return true;
}

static bool answer_request(const Connection *connection) {
    WireTraceRequest request;
    int file = -1;
    bool is_asked = receive_bytes(connection, &request, sizeof request, &file) &&
                    request.module.build_id_size <= sizeof request.module.build_id;
    request.module.path[sizeof request.module.path - 1] = '\0';
    const ModuleChoice *choice =
        is_asked ? choices_for_module(connection->server->choices, &request, file, connection->pid) : NULL;
    if (file >= 0)
        close(file);
    if (!choice)
        return false;
    WireTraceReply reply = {choice->choices->len, choice->choices->len ? choice->captures->len : 0};
    if (!reply.choices)
        choices_note_result(connection->server->choices, choice, WIRE_TRACED, NULL, 0);
    return send_bytes(connection, &reply, sizeof reply, reply.choices ? choice->plan_fd : -1) &&
           send_bytes(connection, choice->choices->data, reply.choices * sizeof(WireTraceChoice), -1) &&
           send_bytes(connection, choice->captures->data, reply.captures * sizeof(WireCapture), -1) &&
           (!reply.choices || take_result(connection, choice));
}

static void count_connection(Server *server, int change) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    server->connections += (unsigned)change;
    g_cond_broadcast(&server->became_idle);
}

static void serve(void *data, void *unused) {
    (void)unused;
    g_autofree Connection *connection = data;
    WireKey key;
    if (receive_bytes(connection, &key, sizeof key, NULL) && memcmp(&key, &connection->server->key, sizeof key) == 0) {
        count_connection(connection->server, 1);
        while (answer_request(connection)) {
        }
        count_connection(connection->server, -1);
    }
    close(connection->fd);
}

static void *accept_connections(void *data) {
    enum { MOST_THREADS = 64, PATIENCE_SECONDS = 10, PAUSE_US = 10000 };
    Server *server = data;
    GThreadPool *threads = g_thread_pool_new(serve, NULL, MOST_THREADS, FALSE, NULL);
    for (;;) {
        struct ucred peer = {0};
        int fd = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0) {
            g_usleep(PAUSE_US);
            continue;
        }
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = PATIENCE_SECONDS}, sizeof(struct timeval));
        g_thread_pool_push(threads, g_memdup2(&(Connection){server, fd, peer.pid}, sizeof(Connection)), NULL);
    }
    return NULL;
}

Server *server_start(Choices *choices, GError **error) {
    g_autofree Server *server = g_new(Server, 1);
    *server = (Server){.choices = choices, .socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    bool has_key = keys_make(&server->key);
    struct sockaddr_un address = wire_keyed_address(&server->key);
    if (!has_key || bind(server->socket, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(server->socket, SOMAXCONN) != 0) {
        (void)fail(error, "cannot make a socket for --trace: %s", g_strerror(errno));
        return NULL;
    }
    g_thread_unref(g_thread_new("tracer", accept_connections, server));
    return g_steal_pointer(&server);
}

const WireKey *server_key(const Server *server) { return &server->key; }

GArray *server_take_ready(Server *server) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    while (server->connections)
        g_cond_wait(&server->became_idle, &server->lock);
    GArray *ready = server->ready ?: g_array_new(FALSE, FALSE, sizeof(ReadyModule));
    server->ready = g_array_new(FALSE, FALSE, sizeof(ReadyModule));
    return ready;
}
