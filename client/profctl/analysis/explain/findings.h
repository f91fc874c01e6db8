/* Findings: what `profctl explain` has to say about a run, as data with its sentences.
 * Sentences have no control characters but line ends; the names beside them are as recorded.
 * The caller checks the database's error. */
#pragma once

#include "client/profctl/analysis/explain/program.h"

typedef enum {
    FINDING_SUMMARY,    /* how a function's calls compare; its causes follow */
    FINDING_CAUSE,      /* why some calls were slow */
    FINDING_NOISE,      /* the same, where the machine is to blame */
    FINDING_CONTENTION, /* a lock that threads wait for, in calls that do not stand out */
    FINDING_RISE,       /* code that took more of each second in a window than before it */
    FINDING_LEAK,       /* a stack whose live bytes keep growing */
    FINDING_RSS,        /* resident memory that keeps growing, where no stack explains it */
    FINDING_TIME,       /* where the time went */
    FINDING_IDLE,       /* idle time, and calls that were slow for that alone */
    FINDING_NOTE,       /* what cannot be told, or was left out */
} FindingKind;

/* What does not apply is NULL or 0. */
typedef struct {
    FindingKind kind;
    const char *headline;
    const char *details; /* a sentence a line */
    const TreeFunction *function, *place, *holder;
    const char *path; /* from the function to the place */
    const char *state, *manner, *lock, *holder_state;
    int64_t typical_ns, slow_calls;    /* of the function, over the whole run */
    int64_t kept_calls;                /* with this cause */
    int64_t waits, wait_ns;            /* of this kind, over the whole run */
    int64_t example_id, extra_ns;      /* a call for `profctl show`, and what this cause added to it */
    int64_t excess_ns;                 /* what it added to all calls, and to the waits of others: the rank */
    int64_t before_ns_per_s, ns_per_s; /* of a rise */
    int64_t live_bytes, bytes_per_s;   /* of memory that grows */
    bool is_about_limit;               /* a note that findings were left out */
} Finding;

/* All append to an array of Finding, which borrow from the Program. `limit` bounds the causes. */
void findings_of_function(const Program *program, const TreeFunction *function, unsigned limit, GArray *findings);
void findings_of_run(const Program *program, unsigned limit, GArray *findings);
/* What rose against the time before, if the program is a time window; findings_of_run() begins with these. It opens the
 * database a second time. `function` may be NULL. */
void findings_of_window(const Program *program, const TreeFunction *function, unsigned limit, GArray *findings);
/* Memory that keeps growing; findings_of_run() has these too. */
void findings_of_memory(const Program *program, unsigned limit, GArray *findings);

void findings_rank(GArray *findings); /* the program's doing first, and then by excess time */
/* Appends the first `limit` of `all`, and a note if there are more. */
void findings_add_first(const Program *program, const GArray *all, unsigned limit, const char *noun, GArray *findings);

const char *finding_kind_name(FindingKind kind);
