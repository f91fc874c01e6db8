/* Finds a thread that can call dlopen() where it stands: one that is in the middle of nothing that dlopen() uses. */
#pragma once

#include "daemon/tracer/process/runtime.h"
#include "daemon/tracer/process/stops.h"

/* Leaves that thread stopped. The others go on, so it can wait for a lock that one of them holds. */
bool safe_point_stop(Target *target, const Runtime *runtime, StoppedThread *thread, GError **error);
