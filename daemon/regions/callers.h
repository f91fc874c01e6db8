/* The shim finds a counted call's callers by unwinding, and so knows only machine functions. Debug information adds the
 * inlined ones that have hooks, and those that a piece of code was split off. The storer's thread only. */
#pragma once

#include "daemon/regions/names.h"

/* A function with hooks, and the line from which it calls the next. */
typedef struct {
    RunFunction *function;
    SourceLine line;
} Caller;

/* Call this for every entry hook that has fired before asking about callers. */
void callers_note_hook(Names *names, Run *run, WireAddress hook, RunFunction *function);

/* These return arrays of Caller, outermost first, with the functions that have hooks in one machine function. */
GArray *callers_at(Names *names, Run *run, WireAddress return_address);
/* Those around an inlined hook, or else those at the site. NULL without debug information for the hook. */
GArray *callers_of_call(Names *names, Run *run, WireAddress hook, WireAddress site, const RunFunction *callee);
