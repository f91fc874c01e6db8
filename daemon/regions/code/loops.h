/* Finds a function's loops, their conditions, and which way of each branch is the taken one. */
#pragma once

#include "daemon/regions/code/model.h"

void loops_find(CodeFunction *function);
void loops_free(Loop *loop); /* accepts NULL */
