/* Connections: accepts this user's processes on the socket, and acts on their messages and orders. One that stalls,
 * floods or talks nonsense loses its connection and holds up nobody else. The loop's thread only. */
#pragma once

#include "daemon/clients.h"
#include "daemon/listener.h"

typedef struct Connections Connections;

typedef struct {
    struct event_base *loop;
    Clients *clients;
    Storer *storer;
} Daemon;

/* Borrows both. */
Connections *connections_new(const Daemon *daemon, const Listener *listener);
/* Lets go of the listener and the storer, and leaves the connections open. */
void connections_stop_listening(Connections *connections);
void connections_free(Connections *connections);

/* Stores everything and then ends the loop. If that cannot be done within `patience_s`, ends it all the same. */
void connections_stop(Connections *connections, int patience_s);
bool connections_stored_all(const Connections *connections);
