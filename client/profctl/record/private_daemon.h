/* A daemon for one recording, on a socket of its own. It stores everything and ends when this process lets go of it,
 * even by being killed. It is no child of this process. */
#pragma once

#include "schema/settings/settings.h"

typedef struct {
    char *socket_path;
    int lifeline, output;
} PrivateDaemon;

PrivateDaemon *private_daemon_start(const Settings *settings, GError **error);
char **private_daemon_sockets(void); /* of this user's; some may be left over */
/* Accepts NULL. Unless asked to wait, leaves it to finish in the background. */
void private_daemon_release(PrivateDaemon *daemon, bool wait);
