/* Prints one kept call on standard output, for people. */
#pragma once

#include "client/profctl/analysis/explain/call.h"

void call_print(const Program *program, const Call *call);
