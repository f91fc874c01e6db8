/* Finds the functions of every allocator that the process has loaded, by their names. Call in a quiet section. */
#pragma once

#include "client/shim/core/code.h"
#include "client/shim/heap/entries.h"
#include "client/shim/heap/wrappers.h"

enum { MOST_ALLOCATOR_MODULES = 8 };

typedef struct {
    uint8_t *entry;
    size_t size;
    WrapperKind kind;
} AllocatorFunction;

typedef struct {
    struct dl_phdr_info loaded;
    int file;
    bool is_executable;
    AllocatorFunction *functions;
    size_t count;
} AllocatorModule;

typedef struct {
    AllocatorModule modules[MOST_ALLOCATOR_MODULES];
    AllocatorFunction functions[HEAP_ENTRIES]; /* each once, whatever names it has */
    size_t module_count, function_count, modules_seen;
    uint64_t bound_names; /* a bit for each standard name that an earlier module exports */
    bool is_incomplete;
    WireModule scratch;
} Allocators;

void allocators_find(Allocators *zeroed);
void allocators_close(const Allocators *allocators); /* their files */
