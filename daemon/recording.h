/* Recording: what a run has beyond the regions that its programs send by themselves. That is samples, and for the
 * processes that `record -p` attaches to, the calls counted meanwhile.
 * The loop starts a recorder's and passes it to the storer, which starts those of linked programs itself. */
#pragma once

#include "daemon/attribute/measured.h"
#include "daemon/clock/clock.h"
#include "daemon/regions/region.h"
#include "daemon/regions/slow_calls.h"
#include "daemon/sampling/stopper.h"
#include "daemon/symbols/symbol_cache.h"
#include "schema/store/database.h"
#include "schema/wire/message.h"

typedef struct Recording Recording;

/* A launched command is traced even if it cannot be sampled, so this fails only where nothing could be recorded. */
Recording *recording_start(const WireRun *order, GError **error);
/* Samples a linked program and its descendants, or else has a note or a gap that says why not. */
Recording *recording_start_linked(uint32_t pid, uint32_t rate_hz);
/* For a later process of that run, which may have left the family before sampling began. Call once it has joined. */
void recording_add_linked(Recording *recording, uint32_t pid);
void recording_free(Recording *recording);                  /* accepts NULL */
Stopper *recording_ref_stopper(const Recording *recording); /* NULL if nothing is sampled */

/* Borrows the run and the cache. It may later join another run instead. */
void recording_join(Recording *recording, Run *run, SymbolCache *cache, const Clock *clock);
/* Says that the run should have had this recording since `from_ns`, and why it did not. */
void recording_note_late_start(Recording *recording, int64_t from_ns, const char *cause);
bool recording_is_sampling(const Recording *recording); /* accepts NULL */
void recording_note_region(Recording *recording, const Region *region);
void recording_note_ended_region(Recording *recording, int pid);
void recording_stop(Recording *recording);

/* All the run's regions are collected between these two, so that hooks have measured all the time that was sampled. */
void recording_before_collection(Recording *recording);
MeasuredSink recording_sink(Recording *recording);     /* accepts NULL */
SlowCalls *recording_slow_calls(Recording *recording); /* accepts NULL; NULL if nothing is sampled */
void recording_after_collection(Recording *recording, const Clock *clock);
/* After the last collection: gives a row to the CPU time that the kernel has counted and no thread has. */
void recording_add_unsampled(Recording *recording, Database *database);
