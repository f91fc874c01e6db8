/* Planner: works out the patches and stubs for all the functions of a module, as schema/wire/plan.h describes them. */
#pragma once

#include "daemon/symbols/symbols.h"

/* NULL if the module has no code that could be patched. */
GBytes *planner_plan(Symbols *symbols, const WireModule *module);
