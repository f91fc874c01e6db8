/* PerfReader: a thread that empties one run's perf buffers and unwinds the samples as they arrive.
 * It reads no symbols and no database, so nothing slow stands between it and the next record.
 * Any one thread at a time may call. */
#pragma once

#include "daemon/sampling/batch.h"

typedef struct PerfReader PerfReader;

/* Adds to `notes` a sentence for each thing that it must do without. */
PerfReader *perf_reader_start(const WireSampling *sampling, GPtrArray *notes, GError **error);
void perf_reader_free(PerfReader *reader); /* accepts NULL */

/* All that has happened since the last call. The tally's images last as long as the reader. */
Tally *perf_reader_take_tally(PerfReader *reader);
/* Ends the sampling; one more tally can be taken. */
void perf_reader_stop(PerfReader *reader);
