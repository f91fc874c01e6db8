/* Sampler: a thread that looks at each lane's position about 1,000 times a second while any lane with counted calls
 * advances, and seldom otherwise. It lets go of a region when that has ended. Any thread may call. */
#pragma once

#include "daemon/ingest/region.h"

typedef struct Sampler Sampler;

Sampler *sampler_start(void);
void sampler_stop(Sampler *sampler);
void sampler_watch(Sampler *sampler, Region *region);
/* Of the looks so far that were to be quick, the percentage that came too late to use. */
double sampler_late_percent(Sampler *sampler);
