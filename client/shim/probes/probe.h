/* Probe: the state of one function's hooks, which is the same for all threads and passes to a forked child.
 *
 * A function is timed to begin with. Once it is counted, its entry hook only adds to a counter and its exit hook does
 * nothing, so the calls of that are taken out of the code. Records are never freed, and any thread may read them. */
#pragma once

#include "client/shim/probes/call_key.h"
#include "client/shim/probes/timed/frame_rule.h"

#include <stdatomic.h>

typedef enum {
    PROBE_TIMED,
    PROBE_COUNTED,
    PROBE_RETURNING, /* still counted, while its exits are put back */
} ProbeState;

typedef struct Probe {
    _Atomic(ProbeState) state;
    _Atomic bool stays_timed;   /* whatever it costs */
    _Atomic bool has_been_slow; /* so it is worth more of the budget */
    _Atomic bool is_hidden;     /* by the run's filters */
    _Atomic bool has_regions;   /* so a call site does not tell who its caller is */
    _Atomic bool is_counted_for_pause;
    _Atomic bool has_no_exits;         /* it was patched at its entry alone */
    _Atomic bool stands_in_for_hooks;  /* it is patched although it has hooks */
    _Atomic bool cannot_return;        /* writing its code has been forbidden since */
    struct RemovedExit *removed_exits; /* guarded by the lock of patches.h */
} Probe;

/* A function's machine code, into which others with hooks may be inlined. */
typedef struct {
    CallKey entry; /* its own entry hook, without a site */
    Probe *probe;
} HookedCode;

extern _Atomic bool probes_any_were_counted;

static inline bool probe_is_timed(const Probe *probe) { return probe->state == PROBE_TIMED; }

/* These two return NULL if no entry hook has fired there. */
Probe *probes_find(uintptr_t function);
const HookedCode *probes_find_code(uintptr_t code_start);

static inline const HookedCode *probes_code_around(FrameRule *cache, uintptr_t address) {
    return probes_find_code(frame_rule_cached(cache, address)->code_start);
}

/* The rest need a quiet section. */

/* For an entry hook, whose rule is given. NULL if memory is refused. */
Probe *probes_find_or_add(uintptr_t function, CallKey key, const FrameRule *rule);
Probe *probes_find_or_add_function(uintptr_t function);                  /* without its code */
bool probes_add_code(uintptr_t code_start, CallKey entry, Probe *probe); /* false if memory is refused */
void probes_count(Probe *probe);
void probes_time_again(Probe *probe); /* it may stay counted for now, or for good */
void probes_end_pause(void);
void probes_show_all(void);                         /* for a run with other filters */
void probes_forget(uintptr_t start, uintptr_t end); /* a module that is being unloaded */
