/* Names: the shorter ways to write a demangled C++ name, and how alike two names are. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { NAME_TEMPLATES = 1, NAME_PARAMETERS = 2, NAME_QUALIFIERS = 4, NAME_ALL_PARTS = 7 };

/* Sets `shortened` to the name with only those optional parts that are in `parts`, and no needless spaces.
 * Returns the optional parts that the name has. */
unsigned name_shorten(const char *name, unsigned parts, GString *shortened);
/* Whether `tail` is the name, or the name without a return type or outer scopes. Both are shortened. */
bool name_ends_with(const char *name, const char *tail);
const char *name_without_scope(const char *shortened);

/* The edits between the two, ignoring case, where swapping neighbours is one. Above `most`, some number above it. */
int name_distance(const char *one, const char *other, int most);
