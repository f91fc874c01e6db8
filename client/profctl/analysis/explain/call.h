/* Call: one kept call, with the tree of what ran inside it. It borrows from its Program. */
#pragma once

#include "client/profctl/analysis/explain/program.h"

#include <jansson.h>

typedef struct Part {
    const TreeFunction *function;
    const TreeStack *stack;                           /* may be NULL */
    struct Part *parent, *first_child, *next_sibling; /* the children are those that are not `is_folded` */
    double calls;                                     /* 0 if unknown */
    double total_ns, self_ns;
    double own_ns[STATES], all_ns[STATES]; /* self_ns with its folded callees, and total_ns, by state */
    bool is_estimated;
    bool is_folded; /* it and its callees lack hooks or are the C++ library's, so it counts as its caller's own time */
} Part;

typedef struct {
    const Part *part;
    const Wait *wait;
    int64_t count, ns;
    bool is_idle;
} PartWait;

typedef struct {
    int64_t id, pid, tid, start_ns, duration_ns;
    const TreeStack *stack;
    bool is_estimated, is_abridged;
    State state;      /* in which it spent the most time; in format 1 that may be unknown, and its parts then have it as
                         running */
    json_t *tags;     /* may be NULL */
    GPtrArray *parts; /* depth first, and never empty: the call itself is first */
    GArray *waits;    /* PartWait, longest first */
} Call;

Call *call_read(const Program *program, int64_t id); /* NULL if there is none */
/* A made-up call with the mean tree of `calls`, which may be empty. Its parts are in no order after the first. */
Call *call_mean(const TreeFunction *function, const GPtrArray *calls);
void call_free(Call *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Call, call_free)

static inline bool call_is_unexplained(const Call *call) { return call->state == STATE_UNKNOWN; }
static inline Part *call_root(const Call *call) { return call->parts->pdata[0]; }
static inline int64_t part_calls(const Part *part) { return part ? (int64_t)(part->calls + 0.5) : 0; }
bool call_overlaps(const Call *call, const GPtrArray *calls); /* it is inside one of them, or one of them inside it */
bool call_recurses(const Call *call);                         /* its function was called again inside it */
/* The folded callee of `part` with the most time in that state; NULL unless that is half of the part's own. */
const Part *call_main_folded(const Call *call, const Part *part, State state);
Part *part_child(const Part *part, const TreeFunction *function); /* NULL if there is none, or `part` is NULL */
