#include "client/shim/trace/tracer_link.h"

#include "client/shim/core/handover.h"
#include "client/shim/core/system.h"

#include <sys/time.h>

enum { PATIENCE_SECONDS = 60 }; /* planning a hundred megabytes of code takes ten */

int tracer_connect(const WireKey *key) {
    struct sockaddr_un address = wire_keyed_address(key);
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    int fd = (int)system_call(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && system_call(SYS_setsockopt, fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
        system_call(SYS_setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
        system_call(SYS_connect, fd, &address, sizeof address) == 0 && handover_peer_is_trusted(fd) &&
        tracer_send(fd, key, sizeof *key, -1))
        return fd;
    system_close(fd);
    return -1;
}

/* A stop and a continue interrupt a socket that has a timeout, even while signals are held back. */
static bool transfer(long number, int connection, struct msghdr *message, int flags) {
    struct iovec *rest = message->msg_iov;
    while (rest->iov_len) {
        long done = system_call(number, connection, message, flags);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        *rest = (struct iovec){(char *)rest->iov_base + done, rest->iov_len - (size_t)done};
        message->msg_controllen = 0;
    }
    return true;
}

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Rights;

bool tracer_send(int connection, const void *bytes, size_t size, int fd) {
    Rights rights = {.header = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&rights.header), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = fd < 0 ? 0 : sizeof rights};
    return transfer(SYS_sendmsg, connection, &message, MSG_NOSIGNAL);
}

bool tracer_receive(int connection, void *bytes, size_t size, int *fd) {
    Rights rights = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = fd ? sizeof rights : 0};
    bool is_received = transfer(SYS_recvmsg, connection, &message, MSG_CMSG_CLOEXEC);
    if (fd)
        *fd = -1;
    if (fd && rights.header.cmsg_len == CMSG_LEN(sizeof *fd))
        memcpy(fd, CMSG_DATA(&rights.header), sizeof *fd);
    return is_received;
}
