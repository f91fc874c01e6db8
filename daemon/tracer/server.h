/* Server: answers the shims' requests for patches, in threads of its own, as schema/wire/trace.h says. */
#pragma once

#include "daemon/tracer/choices.h"

typedef struct Server Server;

Server *server_start(Choices *choices, GError **error); /* borrows them, and lasts as long as the process */
const WireKey *server_key(const Server *server);

/* A module whose stubs a shim has made ready. */
typedef struct {
    int pid;
    const ModuleChoice *choice;
    WirePlanPosition position;
} ReadyModule;

/* From the first call on, the server remembers them. Returns those since the last call, once no shim is connected. */
GArray *server_take_ready(Server *server);
