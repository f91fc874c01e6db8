/* CodeCache: the models of all functions with callbacks in a run's modules. A module is read whole when it is first
 * needed, so that what never runs has its rows too. It lasts as long as the run. */
#pragma once

#include "daemon/regions/code/model.h"
#include "daemon/regions/collect.h"

/* Each is NULL if there is none. A block that the code did not show is added if `has_run`. */
Block *code_cache_block(const Collection *collection, WireAddress address, bool has_run);
CodeFunction *code_cache_function(const Collection *collection, WireAddress start);
BlockCall *code_cache_call(const Collection *collection, WireAddress returns_to);

void code_cache_mark_changed(Run *run, CodeFunction *function);
void code_cache_store(Run *run); /* the functions that have changed, unless the run's rules hide them */
