/* Frames: turns the places of a sampled stack into the run's functions, inlined ones included.
 * The storer's thread only. */
#pragma once

#include "daemon/sampling/batch.h"
#include "daemon/symbols/symbol_cache.h"

typedef struct {
    RunFunction *function;
    SourceLine line;          /* where it is: for a caller, at the call */
    uint64_t address, origin; /* as a CodeIdentity's */
    bool is_inlined;
    bool is_libc;
    bool is_hook;        /* the shim's code, or the way there */
    bool may_have_hooks; /* its module calls them */
} Frame;

typedef struct {
    const Frame *frames; /* outermost first; empty only if the run's rules hide them all */
    size_t count;
    bool is_whole;
} FrameList;

typedef struct Frames Frames;

/* The run has one, so that all its stacks name the same functions. It borrows the cache. */
Frames *frames_of_run(Run *run, SymbolCache *cache);

/* The list lasts until the next call. It starts at main, or at the thread's own first function. For an entry without a
 * stack of its own it has the callers that are known, and then a row that says what kind of time this is. */
FrameList frames_of(Frames *frames, const BatchEntry *entry);

/* A place that the program itself has located. */
typedef struct {
    RunModule *module; /* NULL if it is in no file */
    Symbols *symbols;  /* may be NULL */
    uint64_t address;
} ModulePlace;

/* As frames_of(), for the callers of an allocator, innermost first. It ends in the program's own code. */
FrameList frames_of_allocation(Frames *frames, uint32_t pid, const ModulePlace *places, size_t count, bool is_whole);
/* Whether a JIT compiler's code in the stack has no name yet, and may still get one. */
bool frames_await_names(Frames *frames, uint32_t pid, const RawStack *stack);
/* Makes samples in a function with hooks count for that row, also in a compiler's clone of it. */
void frames_adopt(Frames *frames, RunFunction *function);
/* So that JIT compilers' maps are read again, and what has long been unused is forgotten. */
void frames_start_round(Frames *frames, gint64 now_us);

static inline bool frame_may_have_probes(const Frame *frame) {
    return frame->may_have_hooks || frame->function->module->has_probes;
}

/* The innermost frame that is not inlined: the function whose machine code was running. */
static inline const Frame *frame_list_host(FrameList list) {
    const Frame *frame = &list.frames[list.count - 1];
    while (frame > list.frames && frame->is_inlined)
        frame--;
    return frame;
}

/* That frame, and those that are inlined into it. */
static inline FrameList frame_list_from_host(FrameList list) {
    const Frame *host = frame_list_host(list);
    return (FrameList){host, (size_t)(list.frames + list.count - host), true};
}

/* The first frame from `depth` on that is not inlined: where the machine code of the function before it was left. */
static inline size_t frame_list_next_call(FrameList list, size_t depth) {
    while (depth < list.count && list.frames[depth].is_inlined)
        depth++;
    return depth;
}

static inline bool frame_list_enters_shim(FrameList list, size_t depth) {
    while (depth < list.count && !list.frames[depth].is_hook)
        depth++;
    return depth < list.count;
}
