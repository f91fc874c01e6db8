/* Names of functions, for questions. */
#pragma once

#include "schema/common/near_names.h"

/* SQL: whether a function is the C++ standard library's, which says little about the program. */
#define IS_LIBRARY(name, file) \
    "(coalesce(instr(" file ", '/include/c++/'), 0) OR " name " GLOB 'std::*' OR " name " GLOB '__gthread*')"
