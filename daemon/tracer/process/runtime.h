/* Runtime: the parts of a running process's C library and loader that loading the shim goes through. */
#pragma once

#include "daemon/tracer/process/exports.h"

typedef struct {
    const Image *libc, *loader;
    const Image *allocator;     /* NULL if that is libc's */
    bool allocator_is_built_in; /* to the executable */
    uint64_t dlopen, dlerror, signal_return;
    Export loader_state, system_call_function;
    int64_t errno_offset, dlerror_offset; /* from the thread pointer */
} Runtime;

/* Fails, and says why, if the shim cannot be loaded into a program of this kind. */
bool runtime_find(const Target *target, Runtime *runtime, GError **error);
