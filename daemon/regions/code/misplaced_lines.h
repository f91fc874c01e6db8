/* The lines that a compiler gives to code which is not theirs, and which would count too often. */
#pragma once

#include "daemon/regions/code/model.h"

void misplaced_lines_drop(CodeFunction *function); /* once its loops are known */
