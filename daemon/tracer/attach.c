#include "daemon/tracer/attach.h"

Attached *attach_prepare(const GArray *pids, Choices *choices, Server *server, GError **error) {
    (void)pids, (void)choices, (void)server;
    (void)fail(error, "--trace does not go with -p");
    return NULL;
}

bool attach_patch(Attached *attached, GError **error) { return attached && error; }

bool attach_release(Attached *attached, GError **error) { return attached && error; }
