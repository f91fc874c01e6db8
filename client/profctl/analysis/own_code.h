/* Own code: tells a program's own functions from those that it only uses, so that an answer can name the former. */
#pragma once

#include "client/profctl/analysis/stack_tree.h"

/* A C++ template's name begins with its return type, which may be the library's although the function is not. */
const char *name_after_return_type(const char *name);

bool function_is_kernel(const TreeFunction *function);
bool function_is_library(const TreeFunction *function); /* the C++ standard library's */
/* One of those two, or of libc, the loader or the shim, or a row such as [not sampled]. */
bool function_is_system(const TreeFunction *function);
bool function_is_unnamed(const TreeFunction *function); /* known only by its offset in a stripped module */
