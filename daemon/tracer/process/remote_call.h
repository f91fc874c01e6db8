/* Makes a stopped thread call a function, and puts it back as it was.
 *
 * The function returns into a signal frame that we have written on the thread's stack, as a handler would. So the
 * thread finds its own way back if we are killed meanwhile. */
#pragma once

#include "daemon/tracer/process/runtime.h"
#include "daemon/tracer/process/stops.h"

typedef struct {
    uint64_t function;
    void *data; /* its first argument points to a copy of this, which is copied back afterwards */
    size_t size;
    uint64_t second_argument;
} RemoteCall;

/* What the function returns is lost. False if the call could not be made, or the thread is gone. */
bool remote_call(const Target *target, const Runtime *runtime, StoppedThread *thread, RemoteCall call);
