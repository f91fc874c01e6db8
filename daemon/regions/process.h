/* Process: reads one region into its run, and remembers in the database how far it has got. The storer's thread only.
 */
#pragma once

#include "daemon/clock/clock.h"
#include "daemon/regions/collect.h"
#include "daemon/regions/heap.h"
#include "schema/store/processes.h"

typedef struct {
    Region *region; /* NULL after its last collection */
    Run *run;
    StoredProcess stored;
    bool has_checkpoint; /* an earlier daemon's, which new lanes start from */
    Names *names;
    struct LockUses *lock_uses;
    CountWatch *count_watch; /* may be NULL */
    HeapReader *heap;        /* likewise */
    GPtrArray *lanes;        /* of CollectedLane */
    GHashTable *lanes_by_block;
    uint32_t records_left, idle_rounds, collections;
    uint64_t uncounted_calls;
    int64_t cpu_ns;
    bool is_ending;  /* its region had ended when the round began, so that all of the round takes it for the last */
    bool is_changed; /* since it was last stored */
} Process;

/* Keeps a reference to the region, and borrows the run and the cache. */
Process *process_new(Region *region, Run *run, const StoredProcess *stored, SymbolCache *cache);
void process_free(Process *process);

/* For a visited region: leaves out what it has counted so far. */
void process_skip_past(Process *process, const Clock *clock);
bool process_has_run(Process *process); /* on a core, since this was last asked */
/* Between collections: tells its shim what the run's rules say of the functions that are new. */
void process_advise(Process *process);
/* False, with nothing added, if its checkpoint could not be read. Without `takes_all`, histograms and blocks may lag.
 */
bool process_collect(Process *process, const Clock *clock, Database *database, MeasuredSink sink, SlowCalls *slow_calls,
                     bool takes_all);
void process_write(Process *process, Writer *writer);
void process_mark_stored(Process *process);
