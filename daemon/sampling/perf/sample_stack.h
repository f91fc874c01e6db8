/* Unwinds a perf sample, through the kernel and then the program. */
#pragma once

#include "daemon/sampling/batch.h"
#include "daemon/sampling/perf/record.h"

/* `places` is an array of Place to work in. */
RawStack *sample_stack(const Record *record, const AddressSpace *space, GArray *places);
