/* Visits: the calls that running processes count while `record -p` is attached to them. Their regions are read beside
 * whatever daemon they belong to. Started on the loop's thread, and from then on used by the storer's. */
#pragma once

#include "daemon/regions/process.h"

typedef struct Visits Visits;

/* To those of `pids` (of uint32_t) and of their descendants that have a region. */
Visits *visits_start(const GArray *pids);
void visits_free(Visits *visits);               /* accepts NULL */
bool visits_are_empty(const Visits *visits);    /* accepts NULL */
bool visits_await_probes(const Visits *visits); /* which the tracer has yet to put in; accepts NULL */
const GPtrArray *visits_regions(const Visits *visits);

/* The calls from now on go to this run, and no longer to any other. Borrows the run and the cache. */
void visits_join(Visits *visits, Run *run, SymbolCache *cache, const Clock *clock);
/* Takes in those that traced processes have forked since. Returns the index of the first of their regions. */
guint visits_add_children(Visits *visits);
void visits_advise(Visits *visits); /* see process_advise() */
void visits_collect(Visits *visits, const Clock *clock, MeasuredSink sink, SlowCalls *slow_calls);
