/* A daemon for one recording, on a socket of its own. It stores everything and ends when this process lets go of it,
 * even by being killed. */
#pragma once

#include "schema/common/settings.h"

typedef struct {
    char *socket_path;
    int lifeline, output;
    GPid child; /* 0 if it is no child of this process */
} PrivateDaemon;

typedef enum {
    PRIVATE_FIRST,    /* on a new socket, and no child of this process */
    PRIVATE_RESUMING, /* on the socket of a private one that has gone, or else on a new one */
    PRIVATE_STAND_IN, /* on the socket of the user's own daemon, which has gone */
} PrivateRole;

/* `socket_path` is NULL for a new socket. */
PrivateDaemon *private_daemon_start(const Settings *settings, PrivateRole role, const char *socket_path,
                                    GError **error);
char **private_daemon_sockets(void); /* of this user's; some may be left over */
/* Accepts NULL. Unless asked to wait, leaves it to finish in the background. */
void private_daemon_release(PrivateDaemon *daemon, bool wait);

void private_daemon_leave_session(void *unused); /* in a new process, so that Ctrl-C reaches only the command */
