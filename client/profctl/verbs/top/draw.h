/* Draw: puts the state on the open terminal. It changes only how far the state's lists are scrolled. */
#pragma once

#include "client/profctl/verbs/top/state.h"

void draw(State *state);
