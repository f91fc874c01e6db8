/* Listener: the daemon's socket, its own or one from systemd, and the lock that makes it the only daemon there. */
#pragma once

#include "schema/common/error.h"
#include "schema/wire/key.h"

#include <sys/stat.h>

typedef struct {
    int fd, lock_fd;
    int keyed_fd; /* see key.h; -1 if it could not be made */
    WireKey key;
    char *path;
    bool is_ours; /* to remove at the end */
    struct stat file;
} Listener;

/* The error is PROFD_ERROR_ALREADY_RUNNING if another daemon has the socket. A stale socket is replaced. */
bool listener_open(Listener *listener, const char *socket_path, GError **error);
/* Whether its file has been deleted or replaced, so that nobody can reach it any more. */
bool listener_is_cut_off(const Listener *listener);
/* For a socket that has its folder to itself. Call before closing. */
void listener_remove_folder(const Listener *listener);
void listener_close(Listener *listener);
