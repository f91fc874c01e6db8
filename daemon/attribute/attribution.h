/* Attribution: adds one run's batches to it, together with what its hooks have measured.
 *
 * Each number has one source. The kernel says how long a thread ran, was blocked and was preempted. Samples say how
 * that divides among stacks, scaled to fit. Where hooks measure a stack's time, samples divide only its self time.
 * The storer's thread only. */
#pragma once

#include "daemon/attribute/frames.h"
#include "daemon/attribute/measured.h"
#include "daemon/sampling/source.h"
#include "daemon/symbols/symbol_cache.h"

typedef struct Attribution Attribution;

/* Borrows the run and the cache. */
Attribution *attribution_new(Run *run, const WireSampling *sampling, const Source *source, SymbolCache *cache);
void attribution_free(Attribution *attribution); /* accepts NULL */
Frames *attribution_frames(Attribution *attribution);

void attribution_note_hooked_process(Attribution *attribution, uint32_t pid);
/* After two rounds its samples are a plain program's again, since it may have exec'd one. */
void attribution_note_ended_region(Attribution *attribution, uint32_t pid);

/* A round: this takes a batch over, the run's regions are collected into the sink, and the round is finished. */
void attribution_begin_round(Attribution *attribution, Batch *batch);
MeasuredSink attribution_sink(Attribution *attribution);
void attribution_finish_round(Attribution *attribution, gint64 now_us, bool is_last);

/* For time on a core that the kernel has counted and no batch had. */
void attribution_add_unsampled(Attribution *attribution, int64_t running_ns);
