/* Patterns: the one way in which users name functions, in every verb and in filters. A pattern is a name or a glob, and
 * may have FILE: before it, which is a glob too. A C++ or Rust name may lack its parameters, template arguments and
 * outer scopes. PATTERN_GAP stands for any text, as it does where a table has shortened a name. */
#pragma once

#include <stdbool.h>

#define PATTERN_GAP "..."

/* From the worst to the best. Whoever needs one function takes the best fit, so that `parse` is not also
 * `json::parse(char const*)`. */
typedef enum { FIT_NONE, FIT_GLOB, FIT_IN_SCOPE, FIT_SHORTENED, FIT_EXACT } PatternFit;

PatternFit pattern_fit(const char *pattern, const char *name, const char *path); /* `path` may be NULL */
bool pattern_matches(const char *pattern, const char *name, const char *path);   /* with any fit */
/* Here FILE may also be the function's module, which may be NULL. */
PatternFit pattern_fit_in_module(const char *pattern, const char *name, const char *path, const char *module);

/* The colon after FILE, or NULL if there is none. */
const char *pattern_file_end(const char *pattern);
bool pattern_matches_file(const char *glob, const char *path);   /* from any folder of the path on */
bool pattern_matches_module(const char *glob, const char *path); /* libz, libz.so and libz.so.1 all name libz.so.1 */
