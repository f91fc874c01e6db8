/* The part of a harvest that keeps single calls and waits. */
#include "daemon/ingest/attachments.h"

#include "schema/store/rules.h"
#include "schema/wire/lowest.h"

enum {
    LONG_NS = 1000000,
    MOST_LONG_EVENTS = 4096,
    MOST_OLD_STALLS = 256,
    UNSEEN_NS = 4000000,       /* by how much a sampler that is on time cuts a standstill short */
    REMEMBERED_NS = 1000000000 /* far longer than the sampler takes to see that a standstill is over */
};

typedef struct {
    const Harvest *harvest;
    HarvestedLane *lane;
    GArray *stalls;      /* of Stall, in order */
    GArray *long_events; /* of WireEvent */
} Batch;

static bool is_call_of(const Tree *tree, const WireEvent *event, uint32_t context) {
    return event->kind == WIRE_EVENT_CALL && event->subject < tree->nodes->len &&
           tree_node(tree, event->subject)->context == context;
}

static bool overlaps(const WireEvent *event, const Standstill *stay) {
    return event->span.start_ticks <= stay->end_ticks &&
           event->span.start_ticks + event->span.ticks >= stay->start_ticks;
}

static bool was_timed(const Batch *batch, const Standstill *stay, guint first_event) {
    for (guint i = first_event; i < batch->long_events->len; i++) {
        const WireEvent *event = &g_array_index(batch->long_events, WireEvent, i);
        if (is_call_of(&batch->lane->tree, event, stay->context) && overlaps(event, stay))
            return true;
    }
    return false;
}

static void add_long_events(const Batch *batch, const GArray *events) {
    bool may_stand_still = PEEK(batch->lane->tree.lane->wire->is_counting);
    for (guint i = 0; may_stand_still && events && i < events->len && batch->long_events->len < MOST_LONG_EVENTS; i++) {
        const WireEvent *event = &g_array_index(events, WireEvent, i);
        if (event->kind <= WIRE_EVENT_WAIT && harvest_ns(batch->harvest, event->span.ticks) > LONG_NS)
            g_array_append_val(batch->long_events, *event);
    }
}

static void forget_old_events(const Batch *batch) {
    guint kept = 0;
    for (guint i = 0; i < batch->long_events->len; i++) {
        WireEvent event = g_array_index(batch->long_events, WireEvent, i);
        uint64_t end_ticks = MIN(event.span.start_ticks + event.span.ticks, batch->harvest->now_ticks);
        if (harvest_ns(batch->harvest, batch->harvest->now_ticks - end_ticks) < REMEMBERED_NS &&
            kept < MOST_LONG_EVENTS / 2)
            g_array_index(batch->long_events, WireEvent, kept++) = event;
    }
    g_array_set_size(batch->long_events, kept);
}

/* A timed call may end some harvests after its standstill. */
static void forget_timed_stalls(const Batch *batch, guint first_new_event) {
    for (guint i = batch->stalls->len; i-- > 0;)
        if (was_timed(batch, &g_array_index(batch->stalls, Stall, i).stay, first_new_event))
            g_array_remove_index(batch->stalls, i);
}

static Stall explain_standstill(const Batch *batch, const Standstill *stay) {
    for (guint i = 0; i < batch->long_events->len; i++) {
        const WireEvent *event = &g_array_index(batch->long_events, WireEvent, i);
        if (event->kind == WIRE_EVENT_WAIT && overlaps(event, stay) &&
            2 * event->span.ticks >= stay->end_ticks - stay->start_ticks)
            return (Stall){*stay, *event};
    }
    return (Stall){.stay = *stay};
}

/* The one call in a million of a counted function that blocks is known only from the sampler. */
static void find_stalls(Batch *batch, const GArray *all) {
    const Tree *tree = &batch->lane->tree;
    for (guint i = 0; all && i < all->len; i++) {
        const Standstill *stay = &g_array_index(all, Standstill, i);
        if (tree_is_context(tree, stay->context) && tree_node(tree, stay->context)->function &&
            !tree_node(tree, stay->context)->is_hidden &&
            g_array_index(tree->counters, Counters, stay->context).counted_calls && !was_timed(batch, stay, 0)) {
            Stall stall = explain_standstill(batch, stay);
            g_array_append_val(batch->stalls, stall);
        }
    }
}

static KeptCall describe(const Batch *batch, uint32_t node, uint32_t tid, uint64_t start_ticks, uint64_t ticks) {
    return (KeptCall){.stack = tree_node(&batch->lane->tree, node)->stack,
                      .start_ns = harvest_moment_ns(batch->harvest, start_ticks),
                      .duration_ns = (int64_t)harvest_ns(batch->harvest, ticks),
                      .pid = batch->harvest->pid,
                      .tid = tid};
}

static RunWait *wait_of(const Batch *batch, const Stall *stall) {
    return stall->wait.span.ticks ? harvest_wait(batch->harvest, batch->lane, stall->wait.subject) : NULL;
}

static void keep_stall(const Batch *batch, const Stall *stall) {
    const Standstill *stay = &stall->stay;
    uint64_t ticks = stay->end_ticks - stay->start_ticks;
    KeptCall call = describe(batch, stay->context, stay->tid, stay->start_ticks, ticks);
    RunWait *wait = wait_of(batch, stall);
    call.lot = UINT32_MAX;
    call.estimated = true;
    call.state = wait ? wait->state : WIRE_UNSEEN;
    int64_t ns = MIN(call.duration_ns, (int64_t)harvest_ns(batch->harvest, stall->wait.span.ticks));
    if (wait)
        attachments_add_part(&call, (CallPart){call.stack, NULL, wait, 1, ns, call.start_ns + ns, PART_EXACT});
    harvest_count_latency(batch->harvest, call.stack->function, wire_bucket(ticks), 1);
    calls_keep(batch->harvest->run, call);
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
static void move_wait_inwards(const Batch *batch, const Stall *stall, const CallPart *stay, KeptCall *call) {
    const RunWait *wait = wait_of(batch, stall);
    uint64_t wait_end_ticks = stall->wait.span.start_ticks + stall->wait.span.ticks;
    for (guint i = 0; call->parts && i < call->parts->len; i++) {
        CallPart *part = &g_array_index(call->parts, CallPart, i);
        if (!part->wait || part->stack != part->wait->stack || (part->count != 1 && part->wait != wait))
            continue;
        int64_t ns = part->count == 1 ? part->ns : (int64_t)harvest_ns(batch->harvest, stall->wait.span.ticks);
        int64_t end_ns = part->count == 1 ? part->end_ns : harvest_moment_ns(batch->harvest, wait_end_ticks);
        int64_t shared_ns = MIN(end_ns, stay->end_ns) - MAX(end_ns - ns, stay->end_ns - stay->ns);
        if (ns <= part->ns && shared_ns > ns / 2) {
            move_wait(call, part, ns, end_ns, stay);
            return;
        }
    }
}

static void add_stalls_inside(const Batch *batch, const WireEvent *event, KeptCall *call) {
    enum { MOST_INSIDE = 64 };
    for (guint i = 0, inside = 0; i < batch->stalls->len && inside < MOST_INSIDE; i++) {
        const Stall *stall = &g_array_index(batch->stalls, Stall, i);
        const Standstill *stay = &stall->stay;
        if (stay->start_ticks < event->span.start_ticks ||
            stay->end_ticks - event->span.start_ticks > event->span.ticks)
            continue;
        CallPart part = {.stack = tree_node(&batch->lane->tree, stay->context)->stack,
                         .ns = (int64_t)harvest_ns(batch->harvest, stay->end_ticks - stay->start_ticks),
                         .end_ns = harvest_moment_ns(batch->harvest, stay->end_ticks),
                         .basis = PART_STANDSTILL};
        move_wait_inwards(batch, stall, &part, call);
        attachments_add_part(call, part);
        inside++;
    }
}

static void keep_call(const Batch *batch, const WireEvent *event, bool is_displaced) {
    Run *run = batch->harvest->run;
    const Tree *tree = &batch->lane->tree;
    const TreeNode *node = event->subject < tree->nodes->len ? tree_node(tree, event->subject) : NULL;
    if (!node || !node->function || node->is_hidden)
        return;
    bool is_wanted = event->flags & WIRE_CALL_MAY_BE_KEPT && rules_advice(run, node->stack->function) == WIRE_KEEP_ALL;
    bool is_on_timeline = is_wanted && run->timeline_calls < RUN_MOST_TIMELINE_CALLS;
    if (is_wanted && !is_on_timeline)
        run_drop_calls(run, 1);
    if (!is_on_timeline && (is_displaced || (event->flags & WIRE_CALL_IS_ORDINARY)))
        return;
    KeptCall call = describe(batch, event->subject, event->span.tid, event->span.start_ticks, event->span.ticks);
    const GArray *attached = batch->lane->attachments;
    call.lot = event->span.lot;
    call.state = event->state < WIRE_CALL_STATES ? event->state : WIRE_UNSEEN;
    call.is_abridged = event->flags & WIRE_CALL_IS_ABRIDGED || attached->len < event->attachments;
    if (event->attachments && attached->len >= event->attachments)
        attachments_read(batch->harvest, batch->lane,
                         &g_array_index(attached, WireEvent, attached->len - event->attachments), event->attachments,
                         &call);
    if (call.duration_ns > LONG_NS && !(event->flags & WIRE_CALL_IS_ORDINARY))
        add_stalls_inside(batch, event, &call);
    (is_on_timeline ? calls_keep_on_timeline : calls_keep)(run, call);
}

static void keep_wait(const Batch *batch, const WireEvent *event) {
    const Harvest *harvest = batch->harvest;
    RunWait *wait = harvest_wait(harvest, batch->lane, event->subject);
    if (wait && wait->lock)
        measures_keep_wait(harvest->run, (KeptWait){.wait = wait,
                                                    .pid = harvest->pid,
                                                    .tid = event->span.tid,
                                                    .holder_tid = event->span.holder_tid,
                                                    .start_ns = harvest_moment_ns(harvest, event->span.start_ticks),
                                                    .duration_ns = (int64_t)harvest_ns(harvest, event->span.ticks)});
}

/* Attachments wait in the lane, since their call may come only with the next harvest. */
static void take_event(const Batch *batch, const WireEvent *event, bool is_displaced) {
    GArray *attached = batch->lane->attachments;
    if (event->kind == WIRE_EVENT_CALL) {
        keep_call(batch, event, is_displaced);
        g_array_set_size(attached, 0);
    } else if (event->kind == WIRE_EVENT_WAIT) {
        keep_wait(batch, event);
    } else {
        if (attached->len > 2 * UINT8_MAX)
            g_array_remove_range(attached, 0, UINT8_MAX);
        g_array_append_val(attached, *event);
    }
}

typedef struct {
    Lowest quickness[WIRE_CALL_STATES], lots;
} Rivals;

/* Most of a function's early calls are beaten by later ones of the same batch, and are not worth taking apart. */
static bool *find_displaced(const Tree *tree, const GArray *events) {
    bool *displaced = g_new0(bool, events->len + 1);
    g_autoptr(GHashTable) by_function = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = events->len; i-- > 0;) {
        const WireEvent *event = &g_array_index(events, WireEvent, i);
        if (event->kind != WIRE_EVENT_CALL || event->subject >= tree->nodes->len || event->state >= WIRE_CALL_STATES ||
            tree_node(tree, event->subject)->is_hidden || (event->flags & WIRE_CALL_IS_ORDINARY))
            continue;
        void *function = GUINT_TO_POINTER(tree_node(tree, event->subject)->function);
        Rivals *rivals = g_hash_table_lookup(by_function, function);
        if (!rivals)
            g_hash_table_insert(by_function, function, rivals = g_new0(Rivals, 1));
        bool is_slow = lowest_admit(&rivals->quickness[event->state], quickness_of(event->span.ticks));
        displaced[i] = !lowest_admit(&rivals->lots, event->span.lot) && !is_slow;
    }
    return displaced;
}

void harvest_calls(const Harvest *harvest, HarvestedLane *lane, const GArray *events, const SampleBatch *samples) {
    if (harvest->run->is_untimed || (!events && !samples->standstills))
        return;
    GArray *stalls = lane->stalls;
    Batch batch = {harvest, lane, stalls, lane->long_events};
    guint first_new_event = lane->long_events->len;
    add_long_events(&batch, events);
    forget_timed_stalls(&batch, first_new_event);
    guint first_new_stall = stalls->len;
    find_stalls(&batch, samples->standstills);
    g_autofree bool *displaced = events ? find_displaced(&lane->tree, events) : NULL;
    for (guint i = 0; events && i < events->len; i++)
        take_event(&batch, &g_array_index(events, WireEvent, i), displaced[i]);
    for (guint i = first_new_stall; i < stalls->len; i++)
        keep_stall(&batch, &g_array_index(stalls, Stall, i));
    forget_old_events(&batch);
    if (stalls->len > MOST_OLD_STALLS)
        g_array_remove_range(stalls, 0, stalls->len - MOST_OLD_STALLS);
}
