/* The part of a harvest that keeps single calls and waits. */
#include "daemon/ingest/attachments.h"

#include "schema/store/rules.h"
#include "schema/wire/lowest.h"

void harvest_stretches(const Harvest *harvest, const GArray *stretches) {
    if (!harvest->slow_calls || harvest->run->is_untimed)
        return;
    int64_t read_at_ns = harvest->run_start_ns + harvest_moment_ns(harvest, harvest->now_ticks);
    slow_calls_note_process(harvest->slow_calls,
                            (CallingProcess){harvest->region, harvest->pid, harvest->run_start_ns, read_at_ns});
    for (guint i = 0; stretches && i < stretches->len; i++) {
        LaneStretch told = g_array_index(stretches, LaneStretch, i);
        const HarvestedLane *lane = g_hash_table_lookup(harvest->lanes, GUINT_TO_POINTER(told.lane));
        if (lane && told.function < lane->tree.functions->len &&
            (told.stretch.function = tree_function(&lane->tree, told.function)->stored))
            slow_calls_note_stretch(harvest->slow_calls, told.tid, told.stretch,
                                    tree_wire_function(&lane->tree, told.function));
    }
}

static void keep_call(const Harvest *harvest, HarvestedLane *lane, const WireEvent *event, bool is_displaced) {
    Run *run = harvest->run;
    const Tree *tree = &lane->tree;
    const TreeNode *node = event->subject < tree->nodes->len ? tree_node(tree, event->subject) : NULL;
    if (!node || !node->function || node->is_hidden)
        return;
    KeptCall call = {.stack = node->stack,
                     .start_ns = harvest_moment_ns(harvest, event->span.start_ticks),
                     .duration_ns = (int64_t)harvest_ns(harvest, event->span.ticks),
                     .pid = harvest->pid,
                     .tid = event->span.tid,
                     .lot = event->span.lot,
                     .state = event->state < WIRE_CALL_STATES ? event->state : WIRE_UNSEEN};
    bool wants_samples = harvest->slow_calls && call.duration_ns >= SLOW_CALL_NS;
    if (wants_samples)
        slow_calls_note_timed_call(harvest->slow_calls, &call);
    bool is_wanted = event->flags & WIRE_CALL_MAY_BE_KEPT && rules_advice(run, node->stack->function) == WIRE_KEEP_ALL;
    bool is_on_timeline = is_wanted && run->timeline_calls < RUN_MOST_TIMELINE_CALLS;
    if (is_wanted && !is_on_timeline)
        run_drop_calls(run, 1);
    if (!is_on_timeline && (is_displaced || (event->flags & WIRE_CALL_IS_ORDINARY)))
        return;
    run->timeline_calls += is_on_timeline;
    const GArray *attached = lane->attachments;
    call.is_abridged = event->flags & WIRE_CALL_IS_ABRIDGED || attached->len < event->attachments;
    if (event->attachments && attached->len >= event->attachments)
        attachments_read(harvest, lane, &g_array_index(attached, WireEvent, attached->len - event->attachments),
                         event->attachments, &call);
    if (wants_samples)
        slow_calls_keep(harvest->slow_calls, call, is_on_timeline);
    else
        (is_on_timeline ? calls_keep_on_timeline : calls_keep)(run, call);
}

static void keep_wait(const Harvest *harvest, HarvestedLane *lane, const WireEvent *event) {
    RunWait *wait = harvest_wait(harvest, lane, event->subject);
    if (!wait || !wait->lock)
        return;
    KeptWait kept = {.wait = wait,
                     .pid = harvest->pid,
                     .tid = event->span.tid,
                     .holder_tid = event->span.holder_tid,
                     .start_ns = harvest_moment_ns(harvest, event->span.start_ticks),
                     .duration_ns = (int64_t)harvest_ns(harvest, event->span.ticks)};
    measures_keep_wait(harvest->run, kept);
    if (harvest->slow_calls)
        slow_calls_note_lock_wait(harvest->slow_calls, &kept);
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
