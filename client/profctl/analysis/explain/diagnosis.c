#include "client/profctl/analysis/explain/diagnosis.h"

#include "client/profctl/analysis/explain/thresholds.h"

enum { TIMED_CALL_NS = 200 }; /* the most that the probes add to a timed call */

double part_extra_ns(const Part *part, const Part *usual, State state) {
    return part->all_ns[state] - (usual ? usual->all_ns[state] : 0);
}

static double unpreempted_ns(const Part *part) { return part->total_ns - part->all_ns[STATE_PREEMPTED]; }

/* A typical call's tree may lack a function that is only counted, so its share of the run's calls stands in. */
static bool is_far_above_average(const Part *part) {
    const Part *root = part;
    while (root->parent)
        root = root->parent;
    double average = (double)part->function->calls / (double)MAX(root->function->calls, 1);
    return part->calls > 0 && is_most(part->calls - average, part->calls);
}

bool part_has_more_calls(const Part *part, const Part *usual) {
    if (part->parent && part->function->is_estimated && !is_far_above_average(part))
        return false;
    if (!part_calls(usual))
        return is_minor(1, part->calls);
    double more = part->calls / usual->calls, longer = unpreempted_ns(part) / MAX(unpreempted_ns(usual), 1);
    return part_calls(part) > part_calls(usual) && more >= longer / more;
}

static const Part *child_with_most_extra(const Part *part, const Part *usual, State state, double *most_ns) {
    const Part *most = NULL;
    *most_ns = 0;
    for (const Part *child = part->first_child; child; child = child->next_sibling) {
        double ns = part_extra_ns(child, part_child(usual, child->function), state);
        if (ns > *most_ns) {
            most = child;
            *most_ns = ns;
        }
    }
    return most;
}

/* A tiny function that was still timed then, at a cost that can explain the extra time. */
static const Part *find_warming_up(const Call *call, double extra_ns) {
    for (guint i = 1; i < call->parts->len; i++) {
        const Part *part = call->parts->pdata[i];
        if (part->function->is_estimated && !part->is_estimated && !is_far_above_average(part) &&
            part->calls * TIMED_CALL_NS >= extra_ns)
            return part;
    }
    return NULL;
}

/* Follows the extra time down for as long as one callee has most of it. The C++ library is only passed through. */
static void descend(Diagnosis *found) {
    for (const Part *part = found->part, *usual = found->usual; part;) {
        double child_ns, own_ns = part->own_ns[found->state] - (usual ? usual->own_ns[found->state] : 0);
        if (!function_is_library(part->function)) {
            found->part = part;
            found->usual = usual;
            found->manner = is_most(own_ns, part_extra_ns(part, usual, found->state)) ? MANNER_ITSELF : MANNER_SPREAD;
            if (found->state == STATE_RUNNING && part_has_more_calls(part, usual)) {
                found->manner = MANNER_MORE_CALLS;
                return;
            }
        }
        const Part *child = child_with_most_extra(part, usual, found->state, &child_ns);
        usual = child ? part_child(usual, child->function) : NULL;
        /* The loop around many small calls, and their hooks, are in the caller's own time. */
        bool is_loop = child && found->state == STATE_RUNNING && part_has_more_calls(child, usual) &&
                       !is_minor(child_ns, found->extra_ns);
        part = is_most(child_ns + (is_loop ? own_ns : 0), found->extra_ns) ? child : NULL;
    }
}

static const PartWait *longest_wait(const Call *call, const Part *beneath, State state) {
    for (guint i = 0; i < call->waits->len; i++) {
        const PartWait *wait = &g_array_index(call->waits, PartWait, i);
        for (const Part *part = wait->part; part && wait->wait->state == state; part = part->parent)
            if (part == beneath)
                return wait;
    }
    return NULL;
}

/* The part that wanted a lock: neither the C++ library nor a wrapper of the lock. */
static const Part *waiter_of(const PartWait *wait) {
    const Part *part = wait->part;
    while (part->parent && (function_is_library(part->function) || part->is_folded))
        part = part->parent;
    bool is_in_wrapper = wait->wait->stack && stack_own_function(wait->wait->stack) != wait->wait->place;
    while (is_in_wrapper && part->parent && part->function != wait->wait->place)
        part = part->parent;
    return part;
}

Diagnosis diagnose_state(const Call *call, const Call *typical, State state) {
    Diagnosis found = {.call = call, .state = state, .part = call_root(call), .usual = call_root(typical)};
    found.extra_ns = part_extra_ns(found.part, found.usual, state);
    const Part *warming_up = state == STATE_RUNNING ? find_warming_up(call, found.extra_ns) : NULL;
    if (warming_up)
        return (Diagnosis){.call = call, .part = warming_up, .manner = MANNER_WARMING_UP, .extra_ns = found.extra_ns};
    if (state != STATE_PREEMPTED) /* where that struck is chance */
        descend(&found);
    const PartWait *wait = longest_wait(call, found.part, state);
    found.wait = wait ? wait->wait : NULL;
    found.is_idle = wait && wait->is_idle;
    if (wait && state == STATE_LOCK) {
        found.manner = MANNER_ITSELF;
        found.part = waiter_of(wait);
    }
    return found;
}

Diagnosis diagnose(const Call *call, const Call *typical, double margin_ns) {
    const Part *root = call_root(call), *usual = call_root(typical);
    State most = STATE_RUNNING;
    for (State state = STATE_SLEEPING; state < STATE_PREEMPTED; state++)
        if (part_extra_ns(root, usual, state) > part_extra_ns(root, usual, most))
            most = state;
    /* On a busy machine every long call is also preempted, which must not hide why it was long. */
    double own_ns = part_extra_ns(root, usual, most), preempted_ns = part_extra_ns(root, usual, STATE_PREEMPTED);
    bool is_own =
        own_ns >= preempted_ns || (own_ns >= margin_ns && (own_ns >= STALL_NS || !is_minor(own_ns, preempted_ns)));
    return diagnose_state(call, typical, is_own ? most : STATE_PREEMPTED);
}

const TreeFunction *diagnosis_sleeps_in(const Diagnosis *diagnosis) {
    const Part *folded = call_main_folded(diagnosis->call, diagnosis->part, STATE_SLEEPING);
    while (folded && (function_is_unnamed(folded->function) || function_is_library(folded->function)))
        folded = call_main_folded(diagnosis->call, folded, STATE_SLEEPING);
    const TreeFunction *callee = folded ? folded->function : stack_sleeps_in(diagnosis->part->stack);
    return callee || !diagnosis->wait ? callee : stack_sleeps_in(diagnosis->wait->stack);
}

bool diagnosis_is_on_new_path(const Diagnosis *found) {
    return found->state == STATE_RUNNING && !found->usual && !found->part->function->is_estimated;
}

/* Whether the time stays in a function or spreads among its callees can turn on a few samples. */
static Manner rough_manner(const Diagnosis *found) {
    return found->manner == MANNER_SPREAD && found->state == STATE_RUNNING ? MANNER_ITSELF : found->manner;
}

bool diagnoses_agree(const Diagnosis *one, const Diagnosis *other) {
    return one->state == other->state && rough_manner(one) == rough_manner(other) &&
           one->part->function == other->part->function && one->is_idle == other->is_idle &&
           call_is_unexplained(one->call) == call_is_unexplained(other->call) &&
           diagnosis_is_on_new_path(one) == diagnosis_is_on_new_path(other) &&
           (one->state != STATE_LOCK || !one->wait || !other->wait || waits_agree(one->wait, other->wait));
}
