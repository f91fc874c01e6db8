/* Compare: what changed from the runs of side A to those of side B. It reads no database and prints nothing. */
#pragma once

#include "client/profctl/analysis/diff/profile.h"

#define WHOLE_RUN_NAME "[whole run]"

typedef struct {
    Metric metric;
    ComparedTime time;
    const char *metric_name;  /* for METRIC_NAMED */
    bool falls_back_to_calls; /* where self times cannot be compared */
    const char *pattern;      /* as in schema/common/pattern.h; NULL for all functions and the whole run */
    double threshold;         /* the share by which a value may rise; NAN for no gate */
} Criteria;

/* Values are means over a side's runs. NAN is unknown. */
typedef struct {
    const char *name, *module, *file; /* interned */
    bool has_namesake, is_whole_run;
    double a, b, calls_a, calls_b;
    double each_a, each_b; /* per call; unknown for the whole run, whose calls are of all sizes */
    double noise;          /* the largest change that would mean nothing */
    bool a_is_estimated, b_is_estimated;
    const char *verdict; /* interned */
    bool is_significant, fails;
    bool has_changed; /* beyond the noise, or else its calls have */
    bool is_notable;  /* worth a row, since it changed, was asked for, or is a visible part of the run */
} Change;

/* Both arrays are of Profile, and have at least one. Returns Changes: the whole run, then those that fail the gate,
 * then those beyond the noise, then the rest, each with the largest first. Of three runs or more on a side, one that
 * was disturbed is marked as left out, and is in none of the figures. */
GArray *compare(const GPtrArray *side_a, const GPtrArray *side_b, const Criteria *criteria);

double change_share(double from, double to); /* NAN where it would divide by zero */
