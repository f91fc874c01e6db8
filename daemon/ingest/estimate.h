/* Estimate: shares out one lane's time in one interval among its nodes.
 *
 * The clock gives the exact time of each timed call together with the counted calls beneath it: a pool. Where a pool
 * has one member there is nothing to estimate. Otherwise it is split by samples, and where those are few, by calls
 * times their mean. The kernel's samples, if there are any, then correct each function's part and the hooks'. Since a
 * pool is only ever split, times add up, and no child exceeds its parent. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What samples have said so far about a prediction, with older intervals fading. */
typedef struct {
    double predicted_ns, sampled_ns, hooks_ns;
} History;

typedef struct {
    double mean_stretch_ns; /* from one hook to the next, without the hooks */
    History history;
} FunctionModel;

/* What the kernel's samples saw of one function, with what it calls without hooks; or of the hooks. */
typedef struct {
    double running_ns, waiting_ns; /* in this interval; the estimate takes them */
    double claimed_ns, exact_ns, still_ns;
    History history;
} Sighted;

typedef struct {
    Sighted hooks;
    double all_ns, unplaced_wait_ns;
    History coverage, functions;
} SightedLane;

/* Index 0 is the root. A node's parent and context come no later than itself. All times are nanoseconds. */
typedef struct {
    uint32_t parent, context;
    FunctionModel *model;
    Sighted *sighted, *sighted_beneath; /* of its function, and of its stack's callees without hooks; or both NULL */
    double timed_calls, counted_calls, own, total, setup;
    double sampled, sampled_in_hook, still, still_in_hook; /* for contexts */
    bool is_counted;                                       /* some of its calls, now or earlier, were not timed */
    bool is_repeat;                                        /* its function stands further out in its stack too */
    bool is_stand_in;                                      /* a context beneath [truncated] */

    /* Results. For a context: */
    bool self_is_estimated, total_is_estimated;
    int64_t self, overhead, stack_total;
    /* For any node: the time of its calls that were their function's outermost. */
    double call_total;
} EstimateNode;

typedef struct {
    EstimateNode *nodes;
    size_t count;
    double timed_call_cost, counted_call_cost;
    double idle_tick_ns; /* unseen time in which the thread probably slept */
    History *hook_history;
    SightedLane *sighted; /* NULL unless the kernel samples the thread */
} Interval;

void estimate_interval(const Interval *interval);
