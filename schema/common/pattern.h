/* Patterns, which choose functions for queries and for filters: a glob, or FILE:GLOB where FILE is a glob too. */
#pragma once

#include <stdbool.h>

/* The colon after FILE, or NULL if there is none. */
const char *pattern_file_end(const char *pattern);
/* A C++ or Rust name also matches without its parameters, template arguments and outer scopes. `path` may be NULL. */
bool pattern_matches(const char *pattern, const char *name, const char *path);
bool pattern_matches_file(const char *glob, const char *path); /* from any folder of the path on */
