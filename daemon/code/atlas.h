/* Atlas: the models of all functions with callbacks in a run's modules. A module is read whole when it is first needed,
 * so that what never runs has its rows too. It lasts as long as the run. */
#pragma once

#include "daemon/code/model.h"
#include "daemon/ingest/harvest.h"

/* Each is NULL if there is none. A block that the code did not show is added if `has_run`. */
Block *atlas_block(const Harvest *harvest, WireAddress address, bool has_run);
CodeFunction *atlas_function(const Harvest *harvest, WireAddress start);
BlockCall *atlas_call(const Harvest *harvest, WireAddress returns_to);

void atlas_mark_changed(Run *run, CodeFunction *function);
void atlas_store(Run *run); /* the functions that have changed, unless the run's rules hide them */
