/* Compare: what changed from the runs of side A to those of side B. It reads no database and prints nothing. */
#pragma once

#include "client/profctl/analysis/diff/profile.h"

#define WHOLE_RUN_NAME "[whole run]"

typedef struct {
    Metric metric;
    const char *pattern; /* [FILE:]FUNCTION with * and ?; NULL for all functions and the whole run */
    double threshold;    /* the share by which a value may rise; NAN for no gate */
} Criteria;

/* Values are means over a side's runs. NAN is unknown. */
typedef struct {
    const char *name, *module, *file; /* interned */
    bool has_namesake, is_whole_run;
    double a, b, calls_a, calls_b;
    double noise; /* the largest change that would mean nothing */
    bool a_is_estimated, b_is_estimated;
    const char *verdict; /* interned */
    bool is_significant, fails;
} Change;

/* Both arrays are of Profile, and have at least one. Returns Changes: the whole run, then those that fail the gate,
 * then those beyond the noise, then the rest, each with the largest first. */
GArray *compare(const GPtrArray *side_a, const GPtrArray *side_b, const Criteria *criteria);

/* Both are NAN where they would divide by zero. */
double change_share(double from, double to);
double per_call(double value, double calls);
