/* The part of a harvest that keeps single calls and waits. */
#include "daemon/ingest/attachments.h"

#include "schema/store/rules.h"
#include "schema/wire/lowest.h"

KeptCall harvest_describe_call(const Harvest *harvest, const HarvestedLane *lane, uint32_t node, uint32_t tid,
                               uint64_t start_ticks, uint64_t ticks) {
    return (KeptCall){.stack = tree_node(&lane->tree, node)->stack,
                      .start_ns = harvest_moment_ns(harvest, start_ticks),
                      .duration_ns = (int64_t)harvest_ns(harvest, ticks),
                      .pid = harvest->pid,
                      .tid = tid};
}

static void keep_call(const Harvest *harvest, HarvestedLane *lane, const WireEvent *event, bool is_displaced) {
    Run *run = harvest->run;
    const Tree *tree = &lane->tree;
    const TreeNode *node = event->subject < tree->nodes->len ? tree_node(tree, event->subject) : NULL;
    if (!node || !node->function || node->is_hidden)
        return;
    bool is_wanted = event->flags & WIRE_CALL_MAY_BE_KEPT && rules_advice(run, node->stack->function) == WIRE_KEEP_ALL;
    bool is_on_timeline = is_wanted && run->timeline_calls < RUN_MOST_TIMELINE_CALLS;
    if (is_wanted && !is_on_timeline)
        run_drop_calls(run, 1);
    if (!is_on_timeline && (is_displaced || (event->flags & WIRE_CALL_IS_ORDINARY)))
        return;
    KeptCall call = harvest_describe_call(harvest, lane, event->subject, event->span.tid, event->span.start_ticks,
                                          event->span.ticks);
    const GArray *attached = lane->attachments;
    call.lot = event->span.lot;
    call.state = event->state < WIRE_CALL_STATES ? event->state : WIRE_UNSEEN;
    call.is_abridged = event->flags & WIRE_CALL_IS_ABRIDGED || attached->len < event->attachments;
    if (event->attachments && attached->len >= event->attachments)
        attachments_read(harvest, lane, &g_array_index(attached, WireEvent, attached->len - event->attachments),
                         event->attachments, &call);
    (is_on_timeline ? calls_keep_on_timeline : calls_keep)(run, call);
}

static void keep_wait(const Harvest *harvest, HarvestedLane *lane, const WireEvent *event) {
    RunWait *wait = harvest_wait(harvest, lane, event->subject);
    if (wait && wait->lock)
        measures_keep_wait(harvest->run, (KeptWait){.wait = wait,
                                                    .pid = harvest->pid,
                                                    .tid = event->span.tid,
                                                    .holder_tid = event->span.holder_tid,
                                                    .start_ns = harvest_moment_ns(harvest, event->span.start_ticks),
                                                    .duration_ns = (int64_t)harvest_ns(harvest, event->span.ticks)});
}

/* Attachments wait in the lane, since their call may come only with the next harvest. */
static void take_event(const Harvest *harvest, HarvestedLane *lane, const WireEvent *event, bool is_displaced) {
    GArray *attached = lane->attachments;
    if (event->kind == WIRE_EVENT_CALL) {
        keep_call(harvest, lane, event, is_displaced);
        g_array_set_size(attached, 0);
    } else if (event->kind == WIRE_EVENT_WAIT) {
        keep_wait(harvest, lane, event);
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

void harvest_calls(const Harvest *harvest, HarvestedLane *lane, const GArray *events) {
    if (harvest->run->is_untimed || !events)
        return;
    g_autofree bool *displaced = find_displaced(&lane->tree, events);
    for (guint i = 0; i < events->len; i++)
        take_event(harvest, lane, &g_array_index(events, WireEvent, i), displaced[i]);
}
