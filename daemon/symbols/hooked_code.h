/* Remembers which of a run's code has hooks, and for which function. An inlined function has them only if the compiler
 * put them in before it inlined, so this is learnt from the hooks that have fired. The storer's thread only. */
#pragma once

#include "schema/model/run.h"

typedef struct {
    const RunModule *module;
    uint64_t address; /* where its machine code starts; 0 if it is inlined, or that is unknown */
    uint64_t origin;  /* as a CodeScope's */
    bool is_inlined;
} CodeIdentity;

void hooked_code_add(Run *run, CodeIdentity code, RunFunction *function);
/* NULL if it has no hooks. A piece that a compiler has split off a function is found as that function. */
RunFunction *hooked_code_find(Run *run, CodeIdentity code);
