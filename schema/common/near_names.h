/* How alike two names of functions are. */
#pragma once

#include "schema/common/shorten.h"

/* Whether `tail` is the name, or the name without a return type or outer scopes. Both are shortened. */
bool name_ends_with(const char *name, const char *tail);
const char *name_without_scope(const char *shortened);

/* The edits between the two, ignoring case, where swapping neighbours is one. Above `most`, some number above it. */
int name_distance(const char *one, const char *other, int most);
/* How far a function's name is from one that was sought, which is shortened. Negative is not near at all. */
int name_remoteness(const char *sought, const char *name);
