#include "client/profctl/analysis/idle/rule.h"

#include "client/profctl/analysis/own_code.h"

#include <stdlib.h>

enum { MOST_RESTS = 8 };         /* a thread's longest waits, among which it rests */
static const double MINOR = 0.1; /* a time that is less than this share of another says nothing about it */
static const double SLIGHT =
    0.01; /* of a sleep, that a wait inside the work must have to show that sleep as the rest */

static int longest_first(const void *one, const void *other) {
    const ThreadWait *a = one, *b = other;
    return a->ns != b->ns ? (a->ns < b->ns) - (a->ns > b->ns) : (int)a->stack->index - (int)b->stack->index;
}

/* Going to sleep takes CPU time too, which is no work. */
static int64_t work_in(const TreeStack *branch, const TreeStack *waiting) {
    const TreeStack *call = wait_call_of_stack(waiting);
    return call->depth < branch->depth ? 0 : tree_cpu(branch->total) - tree_cpu(call->total);
}

/* Where the two stacks part, whether the first goes into the callee that does most of the work. If samples saw none in
 * either, a sleep, a read or an unknown wait is inside the work of a thread that has a main loop, or that waits for a
 * signal higher up. */
static bool is_in_busier_branch(const ThreadWait *wait, const ThreadWait *rest) {
    const TreeStack *one = wait->stack, *other = rest->stack, *a = one, *b = other;
    while (a->depth > b->depth)
        a = a->parent;
    while (b->depth > a->depth)
        b = b->parent;
    while (a->parent != b->parent) {
        a = a->parent;
        b = b->parent;
    }
    if (a == b || work_in(a, one) || work_in(b, other))
        return a != b && work_in(a, one) > 2 * work_in(b, other);
    bool is_deeper = wait_call_of_stack(one)->depth > wait_call_of_stack(other)->depth;
    return wait->kind < WAIT_SIGNAL && (rest->kind == WAIT_EVENT || (rest->kind == WAIT_SIGNAL && is_deeper));
}

/* Whether the thread's first function waits by itself, or in a callee that does little else. */
static bool is_between_jobs(const TreeStack *waiting) {
    const TreeStack *first = NULL, *callee = NULL;
    for (const TreeStack *stack = waiting, *below = NULL; stack->function; below = stack, stack = stack->parent)
        if (!function_is_system(stack->function)) {
            first = stack;
            callee = below;
        }
    return !callee || (double)work_in(callee, waiting) <= MINOR * (double)work_in(first, waiting);
}

/* A sleep before a main loop starts does not make that loop's epoll_wait part of the work. Waits that were too short to
 * be seen are the rest of a thread that also sleeps or reads, for less time, inside its jobs. */
static bool is_rest_from(const ThreadWait *rest, const ThreadWait *wait) {
    if (rest->kind == WAIT_UNSEEN)
        return wait->kind < WAIT_SIGNAL && rest->ns >= wait->ns && !is_between_jobs(wait->stack);
    return rest->kind <= WAIT_EVENT && wait->kind <= WAIT_EVENT &&
           (rest->kind >= wait->kind || wait->kind < WAIT_SIGNAL) && (double)rest->ns >= MINOR * (double)wait->ns &&
           is_in_busier_branch(wait, rest);
}

static bool keeps_others_waiting(const ThreadWait *wait) {
    return wait->kind < WAIT_SIGNAL && (double)wait->hooked.queued_ns > MINOR * (double)wait->hooked.ns;
}

/* A timer sleeps in each of its calls. */
static bool is_rare_sleep(const ThreadWait *wait) {
    return wait->kind <= WAIT_SLEEP && (double)wait->hooked.sleeps < MINOR * (double)wait->hooked.calls;
}

/* A thread that hardly runs is a timer or a listener, and a worker that sleeps between its jobs has none to do. But
 * while nothing else runs either, the command waits for what its main thread reads. */
static bool delays_command(const WaitingThread *thread, const ThreadWait *wait) {
    if (!thread->is_of_command || wait->kind >= WAIT_SIGNAL)
        return false;
    bool is_pause = !thread->is_main && wait->kind <= WAIT_SLEEP && is_between_jobs(wait->stack);
    return ((double)thread->cpu_ns >= MINOR * (double)thread->total_ns && !is_pause) || is_rare_sleep(wait) ||
           (wait->kind == WAIT_READ && thread->is_main && (double)thread->run_cpu_ns < MINOR * (double)wait->ns);
}

void idle_judge(const WaitingThread *thread, ThreadWait *waits, size_t count) {
    qsort(waits, count, sizeof *waits, longest_first);
    bool is_rest[MOST_RESTS] = {0};
    for (ThreadWait *wait = waits; wait < waits + count; wait++) {
        wait->is_idle = wait->kind != WAIT_RESOURCE && !keeps_others_waiting(wait);
        for (size_t i = 0; i < MIN(count, MOST_RESTS); i++)
            if (is_rest_from(&waits[i], wait)) {
                wait->is_idle = false;
                is_rest[i] |= (double)wait->ns >= SLIGHT * (double)waits[i].ns;
            }
    }
    for (size_t i = 0; i < count; i++)
        if (waits[i].is_idle && !(i < MOST_RESTS && is_rest[i]) && delays_command(thread, &waits[i]))
            waits[i].is_idle = false;
}
