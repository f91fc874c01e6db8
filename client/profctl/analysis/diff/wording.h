/* Wording: a comparison's figures and names as people read them. The caller frees the texts. */
#pragma once

#include "client/profctl/analysis/diff/diff.h"

typedef struct {
    Metric metric;
    const char *unit; /* NULL for nanoseconds and calls */
    bool is_per_second, is_bytes;
} Scale;

Scale wording_scale(const Diff *diff);
char *wording_measure(const Diff *diff); /* "self time" */
char *wording_amount(double amount, Scale scale);
char *wording_signed(double amount, Scale scale); /* NULL for NAN */
char *wording_percent(double share);              /* NULL for NAN */
char *wording_place(const Change *change);        /* "src/util.c:" before a name that has a namesake, or else "" */
/* "100 ms to 200 ms (+100.0%, more calls)"; `verdict` may be NULL. */
char *wording_change(const Change *change, const char *verdict, Scale scale);
