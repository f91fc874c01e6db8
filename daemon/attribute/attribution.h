/* Picture: puts one run's samples together with what its hooks have measured. The storer's thread only. */
#pragma once

#include "daemon/ingest/sightings.h"
#include "daemon/sampling/batch.h"
#include "daemon/symbols/symbol_cache.h"

typedef struct Picture Picture;

/* Borrows the run and the cache. */
Picture *picture_new(Run *run, const WireSampling *sampling, SymbolCache *cache);
void picture_free(Picture *picture); /* accepts NULL */

void picture_note_hooked_process(Picture *picture, uint32_t pid);
/* After two merges its samples are a plain program's again, since it may have exec'd one. */
void picture_note_ended_region(Picture *picture, uint32_t pid);

/* Takes a tally over, to merge once the hooks' times up to its end are in the run. */
void picture_hold(Picture *picture, Tally *tally);
Witness picture_witness(Picture *picture); /* of the tally that it holds, until the merge */
void picture_merge(Picture *picture, bool is_last);
