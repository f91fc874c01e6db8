/* Names: how alike two names of functions are. */
#pragma once

#include "schema/common/shorten.h"

/* Whether `tail` is the name, or the name without a return type or outer scopes. Both are shortened. */
bool name_ends_with(const char *name, const char *tail);
const char *name_without_scope(const char *shortened);

/* The edits between the two, ignoring case, where swapping neighbours is one. Above `most`, some number above it. */
int name_distance(const char *one, const char *other, int most);

/* SQL: whether a function is the C++ standard library's, which says little about the program. */
#define IS_LIBRARY(name, file) \
    "(coalesce(instr(" file ", '/include/c++/'), 0) OR " name " GLOB 'std::*' OR " name " GLOB '__gthread*')"
