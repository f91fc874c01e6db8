/* Asks the tracer which functions to trace, maps their stubs, and patches them. In a quiet section. */
#pragma once

#include "schema/wire/trace.h"

#include <stdbool.h>

/* For a process that is running: makes the stubs of all its modules ready, and leaves the patching to the tracer.
 * Stubs that are mapped already are used again, and each chosen function starts as a timed one. */
bool loading_prepare_all(const WireKey *key);
/* For --trace with a command. `starting` is an address in the module that is about to run its constructors, or 0. */
void loading_trace_new_modules(uintptr_t starting, char **environment);
