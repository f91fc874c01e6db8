#include "daemon/ingest/stalls.h"

#include "daemon/ingest/attachments.h"

enum {
    LONG_NS = 1000000,
    MOST_LONG_EVENTS = 4096,
    MOST_OLD_STALLS = 256,
    UNSEEN_NS = 4000000,       /* by how much a sampler that is on time cuts a standstill short */
    REMEMBERED_NS = 1000000000 /* far longer than the sampler takes to see that a standstill is over */
};

static bool is_call_of(const Tree *tree, const WireEvent *event, uint32_t context) {
    return event->kind == WIRE_EVENT_CALL && event->subject < tree->nodes->len &&
           tree_node(tree, event->subject)->context == context;
}

static uint64_t end_of(const WireEvent *event) { return event->span.start_ticks + event->span.ticks; }

static bool overlaps(const WireEvent *event, const Standstill *stay) {
    return event->span.start_ticks <= stay->end_ticks && end_of(event) >= stay->start_ticks;
}

static bool was_timed(const HarvestedLane *lane, const Standstill *stay, guint first_event) {
    for (guint i = first_event; i < lane->long_events->len; i++) {
        const WireEvent *event = &g_array_index(lane->long_events, WireEvent, i);
        if (is_call_of(&lane->tree, event, stay->context) && overlaps(event, stay))
            return true;
    }
    return false;
}

static void add_long_events(const Harvest *harvest, HarvestedLane *lane, const GArray *events) {
    bool may_stand_still = PEEK(lane->tree.lane->wire->is_counting);
    for (guint i = 0; may_stand_still && events && i < events->len && lane->long_events->len < MOST_LONG_EVENTS; i++) {
        const WireEvent *event = &g_array_index(events, WireEvent, i);
        if (event->kind <= WIRE_EVENT_WAIT && harvest_ns(harvest, event->span.ticks) > LONG_NS)
            g_array_append_val(lane->long_events, *event);
    }
}

static void forget_old_events(const Harvest *harvest, HarvestedLane *lane) {
    guint kept = 0;
    for (guint i = 0; i < lane->long_events->len; i++) {
        WireEvent event = g_array_index(lane->long_events, WireEvent, i);
        uint64_t end_ticks = MIN(end_of(&event), harvest->now_ticks);
        if (harvest_ns(harvest, harvest->now_ticks - end_ticks) < REMEMBERED_NS && kept < MOST_LONG_EVENTS / 2)
            g_array_index(lane->long_events, WireEvent, kept++) = event;
    }
    g_array_set_size(lane->long_events, kept);
}

/* A timed call may end some harvests after its standstill. */
static void forget_timed_stalls(HarvestedLane *lane, guint first_new_event) {
    for (guint i = lane->stalls->len; i-- > 0;)
        if (was_timed(lane, &g_array_index(lane->stalls, Stall, i).stay, first_new_event))
            g_array_remove_index(lane->stalls, i);
}

static Stall explain_standstill(const HarvestedLane *lane, const Standstill *stay) {
    for (guint i = 0; i < lane->long_events->len; i++) {
        const WireEvent *event = &g_array_index(lane->long_events, WireEvent, i);
        if (event->kind == WIRE_EVENT_WAIT && overlaps(event, stay) &&
            2 * event->span.ticks >= stay->end_ticks - stay->start_ticks)
            return (Stall){*stay, *event};
    }
    return (Stall){.stay = *stay};
}

static void add_stalls(HarvestedLane *lane, const GArray *all) {
    const Tree *tree = &lane->tree;
    for (guint i = 0; all && i < all->len; i++) {
        const Standstill *stay = &g_array_index(all, Standstill, i);
        if (tree_is_context(tree, stay->context) && tree_node(tree, stay->context)->function &&
            !tree_node(tree, stay->context)->is_hidden &&
            g_array_index(tree->counters, Counters, stay->context).counted_calls && !was_timed(lane, stay, 0)) {
            Stall stall = explain_standstill(lane, stay);
            g_array_append_val(lane->stalls, stall);
        }
    }
}

static RunWait *wait_of(const Harvest *harvest, HarvestedLane *lane, const Stall *stall) {
    return stall->wait.span.ticks ? harvest_wait(harvest, lane, stall->wait.subject) : NULL;
}

static void keep_stall(const Harvest *harvest, HarvestedLane *lane, const Stall *stall) {
    const Standstill *stay = &stall->stay;
    uint64_t ticks = stay->end_ticks - stay->start_ticks;
    KeptCall call = harvest_describe_call(harvest, lane, stay->context, stay->tid, stay->start_ticks, ticks);
    RunWait *wait = wait_of(harvest, lane, stall);
    call.lot = UINT32_MAX;
    call.estimated = true;
    call.state = wait ? wait->state : WIRE_UNSEEN;
    int64_t ns = MIN(call.duration_ns, (int64_t)harvest_ns(harvest, stall->wait.span.ticks));
    if (wait)
        attachments_add_part(&call, (CallPart){call.stack, NULL, wait, 1, ns, call.start_ns + ns, PART_EXACT});
    harvest_count_latency(harvest, call.stack->function, wire_bucket(ticks), 1);
    calls_keep(harvest->run, call);
}

/* Gives one of a part's waits to the function that stood still, as far as the sampler saw it. What lasted longer may
 * be another function's, since waits with no timed call between them are measured as one. */
static void move_wait(KeptCall *call, CallPart *part, int64_t ns, int64_t end_ns, const CallPart *stay) {
    CallPart moved = {stay->stack, NULL, part->wait, 1, ns, end_ns, PART_EXACT};
    if (ns > stay->ns + UNSEEN_NS) {
        moved.ns = stay->ns;
        moved.end_ns = stay->end_ns;
    } else if (part->count == 1) {
        *part = moved;
        return;
    } else {
        part->count--;
    }
    part->ns -= moved.ns;
    if (part->end_ns - moved.end_ns < UNSEEN_NS)
        part->end_ns = moved.end_ns - moved.ns; /* at the latest */
    attachments_add_part(call, moved);
}

/* The shim could only give a wait to the innermost call that was timed, and there it is added to others of its kind. */
static void move_wait_inwards(const Harvest *harvest, HarvestedLane *lane, const Stall *stall, const CallPart *stay,
                              KeptCall *call) {
    const RunWait *wait = wait_of(harvest, lane, stall);
    int64_t wait_ns = (int64_t)harvest_ns(harvest, stall->wait.span.ticks);
    int64_t wait_end_ns = harvest_moment_ns(harvest, end_of(&stall->wait));
    for (guint i = 0; call->parts && i < call->parts->len; i++) {
        CallPart *part = &g_array_index(call->parts, CallPart, i);
        if (!part->wait || part->stack != part->wait->stack || (part->count != 1 && part->wait != wait))
            continue;
        int64_t ns = part->count == 1 ? part->ns : wait_ns;
        int64_t end_ns = part->count == 1 ? part->end_ns : wait_end_ns;
        int64_t shared_ns = MIN(end_ns, stay->end_ns) - MAX(end_ns - ns, stay->end_ns - stay->ns);
        if (ns <= part->ns && shared_ns > ns / 2) {
            move_wait(call, part, ns, end_ns, stay);
            return;
        }
    }
}

guint stalls_find(const Harvest *harvest, HarvestedLane *lane, const GArray *events, const GArray *standstills) {
    guint first_new_event = lane->long_events->len;
    add_long_events(harvest, lane, events);
    forget_timed_stalls(lane, first_new_event);
    guint first_new = lane->stalls->len;
    add_stalls(lane, standstills);
    return first_new;
}

void stalls_add_inside(const Harvest *harvest, HarvestedLane *lane, const WireEvent *event, KeptCall *call) {
    enum { MOST_INSIDE = 64 };
    if (call->duration_ns <= LONG_NS || event->flags & WIRE_CALL_IS_ORDINARY)
        return;
    for (guint i = 0, inside = 0; i < lane->stalls->len && inside < MOST_INSIDE; i++) {
        const Stall *stall = &g_array_index(lane->stalls, Stall, i);
        const Standstill *stay = &stall->stay;
        if (stay->start_ticks < event->span.start_ticks ||
            stay->end_ticks - event->span.start_ticks > event->span.ticks)
            continue;
        CallPart part = {.stack = tree_node(&lane->tree, stay->context)->stack,
                         .ns = (int64_t)harvest_ns(harvest, stay->end_ticks - stay->start_ticks),
                         .end_ns = harvest_moment_ns(harvest, stay->end_ticks),
                         .basis = PART_STANDSTILL};
        move_wait_inwards(harvest, lane, stall, &part, call);
        attachments_add_part(call, part);
        inside++;
    }
}

void stalls_keep(const Harvest *harvest, HarvestedLane *lane, guint first_new) {
    for (guint i = first_new; i < lane->stalls->len; i++)
        keep_stall(harvest, lane, &g_array_index(lane->stalls, Stall, i));
    forget_old_events(harvest, lane);
    if (lane->stalls->len > MOST_OLD_STALLS)
        g_array_remove_range(lane->stalls, 0, lane->stalls->len - MOST_OLD_STALLS);
}
