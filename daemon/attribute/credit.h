/* Adds sampled time and events to a run's functions, stacks and edges. */
#pragma once

#include "daemon/attribute/frames.h"

/* The frames hang beneath `base`, whose own totals stay as they are. NULL is the root. `site` is the line from which
 * the base calls the first frame. */
void credit_time(Run *run, RunThread *thread, RunStack *base, SourceLine site, FrameList list, StateTimes times);
/* The same for time in the last frame's probes, which is part of totals and of no self time. */
void credit_probe_time(Run *run, RunThread *thread, RunStack *base, SourceLine site, FrameList list, StateTimes times);
/* Notes at which line `owner`, which has `cpu_ns` as self time, was seen running. `code` is its frame and then those
 * that are inlined into it, or is empty if that is not known. These only ever divide the function's self time. */
void credit_lines(Run *run, RunFunction *owner, FrameList code, int64_t samples, int64_t cpu_ns);
/* Adds to the counts of the samples that measure time. */
void credit_samples(Run *run, FrameList list, Amount amount);
/* Adds the samples of any other event to its metric. */
void credit_events(Run *run, const char *event, FrameList list, Amount amount, bool has_callers);
