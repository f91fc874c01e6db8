/* Revisits: a statement of several lines comes back to an earlier one, as when a call follows its arguments. */
#pragma once

#include "daemon/regions/code/model.h"

/* Takes those returns out of the blocks' lines. The loops must have been found. */
void revisits_drop(CodeFunction *function);
