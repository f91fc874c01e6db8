/* Loads the shim into a running process, unless it has one, and calls its entry for the tracer. */
#pragma once

#include "daemon/tracer/process/runtime.h"
#include "schema/wire/attach.h"

/* The shim answers in `attach`. The target's modules then include it. */
bool shim_load_and_call(Target *target, const Runtime *runtime, WireAttach *attach, GError **error);
