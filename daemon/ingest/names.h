/* Names: turns one region's addresses into the functions and source lines of its run. The storer's thread only. */
#pragma once

#include "daemon/ingest/region.h"
#include "daemon/symbols/symbol_cache.h"

typedef struct Names Names;

/* Borrows all three. */
Names *names_new(Region *region, Run *run, SymbolCache *cache);
void names_free(Names *names);

/* `hook` is any of the function's entry hooks. */
RunFunction *names_function(Names *names, WireAddress function, WireAddress hook);
SourceLine names_call_site(Names *names, const WireNodeKey *node);
/* Call before the cache expires anything. */
void names_release_symbols(Names *names);
