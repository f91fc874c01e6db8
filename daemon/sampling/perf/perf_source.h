/* The source that samples through perf events. All such sources share the reader's buffers and thread. */
#pragma once

#include "daemon/sampling/source.h"
#include "daemon/sampling/targets.h"
#include "schema/common/error.h"

/* NULL if perf events are refused, for all processes or for each of these. If all have ended, it has nothing to tell.
 */
Source *perf_source_start(const WireSampling *sampling, const Targets *targets, Shortfalls *shortfalls, GError **error);
/* Takes in those of these running processes that it does not sample yet. Does nothing to a source of another kind. */
void perf_source_add(Source *source, const Targets *targets, Shortfalls *shortfalls);
