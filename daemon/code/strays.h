/* Strays: the lines that a compiler gives to code which is not theirs, and which would count too often. */
#pragma once

#include "daemon/code/model.h"

void strays_drop(CodeFunction *function); /* once its loops are known */
