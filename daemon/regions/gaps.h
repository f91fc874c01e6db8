/* Tells a run why a process's shim could not count or time all its calls. */
#pragma once

#include "schema/model/run.h"

void gaps_of_region_note(Run *run, uint32_t causes); /* a bit for each WireGap */
