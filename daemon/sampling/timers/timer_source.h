/* The source for when perf events are refused. Processes sample themselves, with the shim's timers. A thread of this
 * source's own unwinds those samples, and reads each thread's times and waits under /proc. */
#pragma once

#include "daemon/sampling/source.h"
#include "daemon/sampling/targets.h"

/* Follows the targets, all that they start, and whatever says that it belongs to `run`. */
Source *timer_source_start(const WireSampling *sampling, WireUuid run, const Targets *targets, Shortfalls *shortfalls);

/* These two do nothing with a source of another kind. */

void timer_source_add(Source *source, const Targets *targets);
/* Adds a gap for each program that has lately been found to run without sampling itself. */
void timer_source_take_gaps(Source *source, Shortfalls *shortfalls);
