/* Finds what a running process's modules export, by their files. */
#pragma once

#include "daemon/tracer/process/target.h"

typedef struct {
    uint64_t address, size; /* the address is 0 if there is no such symbol */
} Export;

Export exports_find(const TargetModule *module, const char *name); /* its default version, or else any */
/* How far one of the module's thread-local variables lies from the thread pointer; 0 if that is unknown. */
int64_t exports_find_thread_local(const Target *target, const TargetModule *module, const char *name);
