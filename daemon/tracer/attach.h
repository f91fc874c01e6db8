/* Puts probes into processes that are running already, and takes them out again. One thread at a time. */
#pragma once

#include "daemon/tracer/server.h"

typedef struct Attached Attached;

void attach_block_signals(void); /* before any other thread is started */

/* Loads the shim into the processes and their descendants, and makes the stubs ready. No code is changed yet. `pids`
 * are of uint32_t. A process that cannot be traced is told of on standard error. It fails if none can be, unless that
 * is because of the kind of program, such as Go. */
Attached *attach_prepare(const GArray *pids, Choices *choices, Server *server, GError **error);
bool attach_patch(Attached *attached, GError **error);
/* Leaves the code as it was, also in the children that were forked meanwhile, and frees `attached`. */
bool attach_release(Attached *attached, GError **error);
