/* Match: finds the same function in runs of different builds. Its name decides, and then its file or else its module.
 */
#pragma once

#include "client/profctl/analysis/diff/profile.h"

typedef struct {
    const char *name, *module, *file; /* as in the last run that has it */
    bool has_namesake;
    size_t last_run;
    Reading readings[]; /* by run; `methods` is 0 where the run lacks it */
} Match;

GPtrArray *match_functions(Profile *const *runs, size_t count); /* of Match, which it owns */

const char *match_plain_name(const char *name); /* as a Match has it; takes and gives an interned name */
/* Of two functions of one name. The higher it is, the likelier they are the same. */
int match_likeness(const char *file, const char *module, const char *other_file, const char *other_module);
