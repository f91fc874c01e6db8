/* Diagnosis: where one slow call spent the time that a typical call does not. */
#pragma once

#include "client/profctl/analysis/explain/call.h"

typedef enum {
    MANNER_ITSELF,     /* in the part's own code, or its own waits */
    MANNER_MORE_CALLS, /* the part was called more often */
    MANNER_WARMING_UP, /* profd still timed a tiny function that it later only counted */
    MANNER_SPREAD,     /* over several of its callees */
} Manner;

typedef struct {
    const Call *call;
    State state;
    Manner manner;
    const Part *part, *usual; /* the deepest that accounts for it, and its like in a typical call, or NULL */
    const Wait *wait;         /* the longest of that state in the part; NULL if it was running */
    double extra_ns;          /* in that state */
    bool is_idle;             /* in that wait */
} Diagnosis;

/* `margin_ns` is the extra time that makes a call slow. */
Diagnosis diagnose(const Call *call, const Call *typical, double margin_ns);
/* The same for one state, whether or not it is the main one. */
Diagnosis diagnose_state(const Call *call, const Call *typical, State state);
const TreeFunction *diagnosis_sleeps_in(const Diagnosis *diagnosis); /* as stack_sleeps_in() */
bool diagnosis_is_on_new_path(const Diagnosis *diagnosis);           /* it ran code that typical calls do not */
bool diagnoses_agree(const Diagnosis *one, const Diagnosis *other);

double part_extra_ns(const Part *part, const Part *usual, State state); /* with its callees; `usual` may be NULL */
bool part_has_more_calls(const Part *part, const Part *usual);          /* rather than slower ones */
