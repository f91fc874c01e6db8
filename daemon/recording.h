/* Recording: what `profctl record` asks for beyond the regions that programs send by themselves. That is samples, and
 * for a process that it attaches to, the calls counted meanwhile. The loop starts one and passes it to the storer. */
#pragma once

#include "daemon/clock/clock.h"
#include "daemon/ingest/sightings.h"
#include "daemon/sampler/sampler.h"
#include "daemon/symbols/symbol_cache.h"
#include "schema/wire/message.h"

typedef struct Recording Recording;

/* A launched command is traced even if it cannot be sampled, so this fails only where nothing could be recorded. */
Recording *recording_start(const WireRun *order, Sampler *sampler, GError **error);
void recording_free(Recording *recording); /* accepts NULL */

/* Borrows the run and the cache. It may later join another run instead. */
void recording_join(Recording *recording, Run *run, SymbolCache *cache, const Clock *clock);
bool recording_is_sampling(const Recording *recording); /* accepts NULL */
void recording_note_region(Recording *recording, const Region *region);
void recording_note_ended_region(Recording *recording, int pid);
void recording_stop(Recording *recording);

/* All the run's regions are harvested between these two, so that hooks have measured all the time that was sampled. */
void recording_before_harvest(Recording *recording);
Witness recording_witness(Recording *recording); /* accepts NULL */
void recording_after_harvest(Recording *recording, const Clock *clock);
