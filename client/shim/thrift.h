/* Thrift: decides which nodes are too hot and tiny to time.
 *
 * A lane earns the right to a timed call every few microseconds, and may run some way into debt. While it is within
 * that, only what is very hot stops being timed. Beyond it, the clock's readings would show in the program's speed, so
 * less evidence is enough. Waiting for a core neither earns calls nor makes one slow: otherwise the more threads shared
 * a core, the more each of their calls would cost. */
#pragma once

#include "client/shim/detail/keeping.h"

enum { TICKS_PER_TIMED_CALL = 1 << 13, CALLS_ON_CREDIT = 60000 };

typedef struct {
    uint32_t function_calls; /* before any of its nodes may go untimed */
    uint32_t node_calls;     /* of each such node, since a function can be tiny for one caller and slow for another */
    uint64_t tiny_ticks;
} Evidence;

static inline void thrift_note_preemption(Lane *lane, uint64_t start_ticks, uint64_t ticks) {
    lane->preempted_at_ticks = start_ticks;
    lane->preempted_ticks = ticks;
    if (lane->timing_paid_until > start_ticks)
        lane->timing_paid_until += ticks;
}

/* Only the latest preemption is taken off, since a tiny call has no more than one. */
static inline uint64_t thrift_busy_ticks(const Lane *lane, uint64_t start_ticks, uint64_t ticks) {
    return unlikely(start_ticks <= lane->preempted_at_ticks) && ticks >= lane->preempted_ticks
               ? ticks - lane->preempted_ticks
               : ticks;
}

/* Charges for one call. The debt stays near its limit, so that a lane recovers as soon as it calms down. */
static inline Evidence thrift_evidence_needed(Lane *lane, uint64_t now) {
    const uint64_t credit = (uint64_t)CALLS_ON_CREDIT * TICKS_PER_TIMED_CALL;
    uint64_t debt = lane->timing_paid_until > now ? lane->timing_paid_until - now : 0;
    lane->timing_paid_until = now + debt + (debt < credit + credit / 16 ? TICKS_PER_TIMED_CALL : 0);
    return debt < credit ? (Evidence){50000, 32, 1 << 12} : (Evidence){512, 8, 1 << 14};
}

/* Tiny means that it is called often for the time that it is open, so deep recursion can be tiny too. */
static inline void thrift_judge(const Lane *lane, Function *function, uint64_t tiny_ticks, uint64_t now) {
    uint64_t busy = function->busy_ticks;
    if (function->outermost_depth)
        busy += now - lane->frames[function->outermost_depth].start_ticks;
    function->is_hot_and_tiny = busy - function->window_start_busy_ticks < function->window_calls * tiny_ticks;
    function->window_start_busy_ticks = busy;
    function->window_calls = 0;
}

/* For each timed call that has ended. */
static inline bool thrift_stops_timing(Lane *lane, Node *node, uint64_t outermost_ticks, uint64_t now) {
    Function *function = node->function;
    if (unlikely(lane->outer))
        return false;
    if (unlikely(PEEK(function->wire->advice) == WIRE_SKIP))
        return true;
    Evidence needed = thrift_evidence_needed(lane, now);
    if (!function->is_hot_and_tiny) {
        function->busy_ticks += outermost_ticks;
        if (unlikely(++function->window_calls >= needed.function_calls))
            thrift_judge(lane, function, needed.tiny_ticks, now);
        return false;
    }
    node->window_ticks += outermost_ticks;
    if (++node->window_calls < needed.node_calls)
        return false;
    bool is_tiny = node->window_ticks < node->window_calls * needed.tiny_ticks;
    node->window_calls = 0;
    node->window_ticks = 0;
    return is_tiny && !function->stays_timed && !keeping_wants_all(lane, function);
}
