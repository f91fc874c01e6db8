/* The shorter ways to write a demangled C++ or Rust name, or a Go one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { NAME_TEMPLATES = 1, NAME_PARAMETERS = 2, NAME_QUALIFIERS = 4, NAME_ALL_PARTS = 7 };

/* Sets `shortened` to the name with only those optional parts that are in `parts`, and no needless spaces.
 * Returns the optional parts that the name has. */
unsigned name_shorten(const char *name, unsigned parts, GString *shortened);

/* For each of its bytes, whether it is outside all brackets, or is one of the outermost. The caller frees them. */
bool *name_outline(const char *name);
