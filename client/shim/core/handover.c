#include "client/shim/core/handover.h"

#include "client/shim/core/identity.h"
#include "schema/wire/environment.h"
#include "schema/wire/key.h"
#include "schema/wire/message.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The abstract address of our end of a connection that is passed on. Anyone can read it, so it holds no secret. */
typedef struct {
    sa_family_t family;
    char mark[10];
    InheritedRun run;
    uint32_t unique[2];
} InheritedAddress;

#define INHERITED_MARK "\0profshim"

/* A socket that systemd made for a service account has root as its peer. */
bool handover_peer_is_trusted(int fd) {
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    return system_call(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == (uid_t)system_call(SYS_geteuid));
}

/* Outlives a fork. Threads that write it at once write the same. */
static WireKey key;
static _Atomic bool has_key;

void handover_take_key(const char *text) {
    if (!text || strlen(text) != sizeof key)
        return;
    memcpy(&key, text, sizeof key);
    has_key = true;
}

static bool read_key_file(const WireIdentity *identity) {
    char path[sizeof identity->socket_path + sizeof WIRE_LOCK_SUFFIX] = "", text[sizeof key + 2] = "";
    text_append(path, sizeof path, identity->socket_path);
    text_append(path, sizeof path, WIRE_LOCK_SUFFIX);
    bool is_read = *identity->socket_path && system_read_file(path, text, sizeof text);
    handover_take_key(text);
    return is_read;
}

static bool send_on(int connection, WireMessageKind kind, const void *body, uint32_t size, int fd) {
    WireMessageHeader header = wire_message_header(kind, size);
    struct iovec parts[] = {{&header, sizeof header}, {(void *)body, size}};
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct msghdr message = {
        .msg_iov = parts, .msg_iovlen = 2, .msg_control = control, .msg_controllen = fd < 0 ? 0 : sizeof control};
    struct cmsghdr *rights = (struct cmsghdr *)control;
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    return connection >= 0 && system_call(SYS_sendmsg, connection, &message, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

static int connect_to(const struct sockaddr_un *address, const InheritedAddress *own) {
    int fd = (int)system_call(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (!own || system_call(SYS_bind, fd, own, sizeof *own) == 0) &&
        system_call(SYS_connect, fd, address, sizeof *address) == 0 && handover_peer_is_trusted(fd))
        return fd;
    system_close(fd);
    return -1;
}

static int connect_with_key(const InheritedAddress *own) {
    struct sockaddr_un address = wire_keyed_address(&key);
    int fd = has_key ? connect_to(&address, own) : -1;
    if (send_on(fd, WIRE_MESSAGE_KEY, &key, sizeof key, -1))
        return fd;
    system_close(fd);
    return -1;
}

static bool is_open(int connection) {
    return connection >= 0 && system_call(SYS_poll, &(struct pollfd){.fd = connection}, 1, 0) == 0;
}

/* Returns its descriptor, or -1. */
static int find_inherited(InheritedRun *run) {
    InheritedAddress address = {0};
    socklen_t size = sizeof address;
    int fd = descriptor_inheritable_number();
    if (fd < 0 || system_call(SYS_getsockname, fd, &address, &size) != 0 || address.family != AF_UNIX ||
        size != sizeof address || address.mark[0] ||
        strncmp(address.mark + 1, &INHERITED_MARK[1], sizeof address.mark - 1) != 0)
        return -1;
    if (run)
        *run = address.run;
    return fd;
}

bool handover_find_inherited(InheritedRun *run) { return find_inherited(run) >= 0; }

static int connect_to_daemon(const WireIdentity *identity) {
    if (identity->modes & WIRE_MODE_VISITED)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, identity->socket_path, sizeof address.sun_path);
    int fd = *address.sun_path ? connect_to(&address, NULL) : -1;
    if (!has_key) /* while the process may still read it */
        read_key_file(identity);
    if (fd >= 0 || (fd = connect_with_key(NULL)) >= 0)
        return fd;
    int inherited = find_inherited(NULL);
    return is_open(inherited) ? (int)system_call(SYS_fcntl, inherited, F_DUPFD_CLOEXEC, 0) : -1;
}

/* On the keyed socket, since it may reach another user's program, which must not give orders. */
void handover_pass_on(const WireIdentity *identity) {
    int number = descriptor_inheritable_number();
    if (!has_key)
        read_key_file(identity);
    if (!has_key || number < 0)
        return;
    int earlier = find_inherited(NULL);
    if (is_open(earlier))
        return;
    system_close(earlier);
    InheritedAddress own = {AF_UNIX, INHERITED_MARK, {identity->run, identity->run_is_given, identity->modes}, {0}};
    system_call(SYS_getrandom, own.unique, sizeof own.unique, GRND_INSECURE);
    int fd = connect_with_key(&own);
    int copy = fd < 0 ? -1 : (int)system_call(SYS_fcntl, fd, F_DUPFD, number);
    system_close(fd);
    if (copy != number) /* the program uses it */
        system_close(copy);
}

bool handover_is_found_from(const WireIdentity *identity, char **environment) {
    char path[sizeof identity->socket_path] = "";
    if (!identity_socket_in(environment, path, sizeof path) || strcmp(path, identity->socket_path) != 0)
        return identity_variable_in(environment, WIRE_SOCKET_VARIABLE);
    return read_key_file(identity);
}

bool handover_connect(Region *region) {
    int fd = connect_to_daemon(&region->identity);
    if (fd < 0)
        return false;
    descriptor_close(&region->connection);
    region->connection = descriptor_keep(fd);
    return true;
}

bool handover_is_connected(const Region *region) { return is_open(descriptor_get(&region->connection)); }

bool handover_is_cut_off(const Region *region) { return has_key && !read_key_file(&region->identity); }

static bool send_descriptor(const Region *region, WireMessageKind kind, void *body, uint32_t size, int fd) {
    if (fd < 0)
        return false;
    if (send_on(descriptor_get(&region->connection), kind, body, size, fd))
        return true;
    int connection = connect_to_daemon(&region->identity);
    bool sent = send_on(connection, kind, body, size, fd);
    system_close(connection);
    return sent;
}

bool handover_region(const Region *region, int fd) { return send_descriptor(region, WIRE_MESSAGE_REGION, NULL, 0, fd); }

void handover_module_file(const Region *region, WireBlock module, int fd) {
    WireModuleFile body = {.region = region->identity.id, .module = module};
    send_descriptor(region, WIRE_MESSAGE_MODULE_FILE, &body, sizeof body, fd);
}

void handover_refusal(const WireHeader *header) {
    int connection = connect_to_daemon(&header->identity);
    send_on(connection, WIRE_MESSAGE_REFUSAL, header, sizeof *header, -1);
    system_close(connection);
}

bool handover_timers(const WireIdentity *identity, int fd) {
    int connection = connect_to_daemon(identity);
    bool sent = send_on(connection, WIRE_MESSAGE_TIMERS, identity, sizeof *identity, fd);
    system_close(connection);
    return sent;
}
