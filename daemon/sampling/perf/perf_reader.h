/* The source that samples through perf events. A thread of its own empties their buffers and unwinds. */
#pragma once

#include "daemon/sampling/source.h"
#include "schema/error.h"

/* Adds a sentence to `notes` for each thing that it has to do without. */
Source *perf_reader_start(const WireSampling *sampling, GPtrArray *notes, GError **error);
