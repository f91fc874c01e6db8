#include "client/profctl/analysis/explain/diagnosis.h"

enum { LONG_OWN_NS = 20000000 }; /* so much extra time is the program's, however long it also waited for a core */

double part_extra_ns(const Part *part, const Part *usual, State state) {
    return part->all_ns[state] - (usual ? usual->all_ns[state] : 0);
}

static double unpreempted_ns(const Part *part) { return part->total_ns - part->all_ns[STATE_PREEMPTED]; }

/* A typical call's tree may lack a function that is only counted, so its share of the run's calls stands in. */
static bool is_far_above_average(const Part *part) {
    const Part *root = part;
    while (root->parent)
        root = root->parent;
    return part->calls * (double)root->function->calls >= 4 * (double)part->function->calls;
}

bool part_has_more_calls(const Part *part, const Part *usual) {
    if (part->parent && part->function->is_estimated && !is_far_above_average(part))
        return false;
    if (!usual || usual->calls < 0.5)
        return part->calls >= 10;
    double more = part->calls / usual->calls, longer = unpreempted_ns(part) / MAX(unpreempted_ns(usual), 1);
    return more >= 1.5 && more * more >= longer;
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

/* Whether the library only passes the time on to the program's own code, as std::function does. */
static bool leads_out_of_library(const Part *part, State state) {
    double whole_ns = part->all_ns[state], ns;
    while (part && part->function->is_library)
        part = child_with_most_extra(part, NULL, state, &ns);
    return part && part->all_ns[state] > whole_ns / 2;
}

/* A tiny function that was still timed then, at a cost that explains much of the extra time. */
static const Part *find_warming_up(const Part *part, double extra_ns) {
    enum { TIMED_CALL_NS = 100 /* generously */ };
    if (part->parent && part->function->is_estimated && !part->is_estimated && !is_far_above_average(part) &&
        part->calls * TIMED_CALL_NS >= extra_ns / 2)
        return part;
    const Part *found = NULL;
    for (const Part *child = part->first_child; child && !found; child = child->next_sibling)
        found = find_warming_up(child, extra_ns);
    return found;
}

static void descend(Diagnosis *found) {
    for (;;) {
        const Part *part = found->part, *usual = found->usual;
        double child_ns, own_ns = part->own_ns[found->state] - (usual ? usual->own_ns[found->state] : 0);
        const Part *child = child_with_most_extra(part, usual, found->state, &child_ns);
        if (found->state == STATE_RUNNING && part_has_more_calls(part, usual)) {
            found->manner = MANNER_MORE_CALLS;
            return;
        }
        if (!child || (part->function->is_library && !leads_out_of_library(part, found->state)))
            return;
        const Part *usual_child = part_child(usual, child->function);
        /* The loop around many small calls, and their hooks, are in the caller's own time. */
        bool is_loop = found->state == STATE_RUNNING && part_has_more_calls(child, usual_child) &&
                       child_ns >= 0.15 * found->extra_ns;
        if (child_ns + (is_loop ? own_ns : 0) < 0.65 * found->extra_ns) {
            found->manner = own_ns >= 0.65 * part_extra_ns(part, usual, found->state) ? MANNER_ITSELF : MANNER_SPREAD;
            return;
        }
        found->part = child;
        found->usual = usual_child;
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

Diagnosis diagnose_state(const Call *call, const Call *typical, State state) {
    Diagnosis found = {.call = call, .state = state, .part = call_root(call), .usual = call_root(typical)};
    found.extra_ns = part_extra_ns(found.part, found.usual, state);
    const Part *warming_up = state == STATE_RUNNING ? find_warming_up(found.part, found.extra_ns) : NULL;
    if (warming_up)
        return (Diagnosis){.call = call, .part = warming_up, .manner = MANNER_WARMING_UP, .extra_ns = found.extra_ns};
    if (state != STATE_PREEMPTED) /* where that struck is chance */
        descend(&found);
    const PartWait *wait = longest_wait(call, found.part, state);
    found.wait = wait ? wait->wait : NULL;
    if (wait && state == STATE_LOCK) {
        found.manner = MANNER_ITSELF;
        for (found.part = wait->part;
             found.part->parent && (found.part->function->is_library || found.part->is_folded);)
            found.part = found.part->parent;
    }
    return found;
}

Diagnosis diagnose(const Call *call, const Call *typical, double least_ns) {
    const Part *root = call_root(call), *usual = call_root(typical);
    State most = STATE_RUNNING;
    for (State state = STATE_SLEEPING; state < STATE_PREEMPTED; state++)
        if (part_extra_ns(root, usual, state) > part_extra_ns(root, usual, most))
            most = state;
    /* On a busy machine every long call is also preempted, which must not hide why it was long. */
    double own_ns = part_extra_ns(root, usual, most), preempted_ns = part_extra_ns(root, usual, STATE_PREEMPTED);
    bool is_own = own_ns >= preempted_ns || (own_ns >= least_ns && own_ns >= MIN(preempted_ns / 8, LONG_OWN_NS));
    return diagnose_state(call, typical, is_own ? most : STATE_PREEMPTED);
}

const Function *diagnosis_sleeps_in(const Diagnosis *diagnosis) {
    const Part *folded = call_main_folded(diagnosis->call, diagnosis->part, STATE_SLEEPING);
    while (folded && function_is_unnamed(folded->function))
        folded = call_main_folded(diagnosis->call, folded, STATE_SLEEPING);
    const Function *callee = folded ? folded->function : stack_sleeps_in(diagnosis->part->stack);
    return callee || !diagnosis->wait ? callee : stack_sleeps_in(diagnosis->wait->stack);
}

bool waits_agree(const Wait *one, const Wait *other) {
    return one->state == other->state && one->lock_id == other->lock_id && one->holder_state == other->holder_state &&
           stack_own_function(one->stack) == stack_own_function(other->stack) &&
           stack_own_function(one->holder) == stack_own_function(other->holder);
}

static bool is_on_new_path(const Diagnosis *found) {
    return found->state == STATE_RUNNING && found->manner == MANNER_ITSELF && !found->usual &&
           !found->part->function->is_estimated;
}

bool diagnoses_agree(const Diagnosis *one, const Diagnosis *other) {
    return one->state == other->state && one->manner == other->manner && one->part->function == other->part->function &&
           one->call->is_unexplained == other->call->is_unexplained && is_on_new_path(one) == is_on_new_path(other) &&
           (one->state != STATE_LOCK || !one->wait || !other->wait || waits_agree(one->wait, other->wait));
}
