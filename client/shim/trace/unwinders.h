/* Tells the program's own unwinder, and any debugger, where the stubs' unwind tables are. */
#pragma once

#include "client/shim/core/plans.h"

void unwinders_add(MappedPlan *mapped);
void unwinders_remove(MappedPlan *mapped);
