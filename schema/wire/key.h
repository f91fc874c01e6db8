/* The key to profd's second socket, for processes that cannot open the first since they have changed their user or
 * their root folder, as a server's workers do.
 *
 * That socket has no file, so anyone on the machine can connect. profd keeps the key in its lock file, which only its
 * user can read. A program reads it there while it still may, or gets it from `profctl record`, and its children
 * inherit it. The key lets a process send its regions, but neither give orders nor ask anything. */
#pragma once

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define WIRE_LOCK_SUFFIX ".lock" /* after the first socket's path */
#define WIRE_KEYED_PREFIX "\0profd-"

/* Hexadecimal digits. */
typedef struct {
    char name[32]; /* of the socket, which is no secret */
    char secret[32];
} WireKey;

static inline struct sockaddr_un wire_keyed_address(const WireKey *key) {
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = WIRE_KEYED_PREFIX};
    memcpy(address.sun_path + sizeof WIRE_KEYED_PREFIX - 1, key->name, sizeof key->name);
    return address;
}
