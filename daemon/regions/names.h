/* Names: turns one region's addresses into the functions and source lines of its run. The storer's thread only. */
#pragma once

#include "daemon/attribute/frames.h"
#include "daemon/regions/region.h"
#include "daemon/symbols/symbol_cache.h"

typedef struct Names Names;

/* Borrows all three. */
Names *names_new(Region *region, Run *run, SymbolCache *cache);
void names_free(Names *names);

Frames *names_frames(Names *names);
Symbols *names_symbols(Names *names, WireAddress address);        /* may be NULL */
bool names_knows_module(const Names *names, WireAddress address); /* so that asking about it reads nothing new */
RunModule *names_run_module(Names *names, WireAddress address);
const char *names_module(Names *names, WireAddress address);
SourceLine names_line_before(Names *names, WireAddress return_address);

/* `hook` is any of the function's entry hooks. */
RunFunction *names_function(Names *names, WireAddress function, WireAddress hook);
char *names_callee(Names *names, WireAddress function); /* without adding it to the run; the caller frees it */
SourceLine names_call_site(Names *names, const WireNodeKey *node);
bool names_agree(const char *source_name, const RunFunction *function); /* the name may be NULL */
/* The function that an entry hook is for, if its place in the code bears that out. */
CodeOwner names_hook_owner(Names *names, WireAddress hook, const RunFunction *function);
/* The function that makes the node's call, if the code shows that beyond doubt. */
CodeOwner names_call_owner(Names *names, const WireNodeKey *node, const RunFunction *callee);
bool names_can_skip_inlined_exits(Names *names, WireAddress hook);
/* Call before the cache expires anything. */
void names_release_symbols(Names *names);
