/* The part of a collection that keeps single calls and waits. */
#include "daemon/regions/attachments.h"

#include "schema/model/rules.h"
#include "schema/wire/lowest.h"

void collect_stretches(const Collection *collection, const GArray *stretches) {
    if (!collection->slow_calls || collection->run->is_untimed)
        return;
    int64_t read_at_ns = collection->run_start_ns + collection_moment_ns(collection, collection->now_ticks);
    slow_calls_note_process(collection->slow_calls, (CallingProcess){collection->region, collection->pid,
                                                                     collection->run_start_ns, read_at_ns});
    for (guint i = 0; stretches && i < stretches->len; i++) {
        LaneStretch told = g_array_index(stretches, LaneStretch, i);
        const CollectedLane *lane = g_hash_table_lookup(collection->lanes, GUINT_TO_POINTER(told.lane));
        if (lane && told.function < lane->tree.functions->len &&
            (told.stretch.function = tree_function(&lane->tree, told.function)->stored))
            slow_calls_note_stretch(collection->slow_calls, told.tid, told.stretch,
                                    tree_wire_function(&lane->tree, told.function));
    }
}

static void keep_call(const Collection *collection, CollectedLane *lane, const WireEvent *event, bool is_displaced) {
    Run *run = collection->run;
    const Tree *tree = &lane->tree;
    const TreeNode *node = event->subject < tree->nodes->len ? tree_node(tree, event->subject) : NULL;
    if (!node || !node->function || node->is_hidden)
        return;
    KeptCall call = {.stack = node->stack,
                     .start_ns = collection_moment_ns(collection, event->span.start_ticks),
                     .duration_ns = (int64_t)collection_ns(collection, event->span.ticks),
                     .pid = collection->pid,
                     .tid = event->span.tid,
                     .lot = event->span.lot,
                     .state = event->state < WIRE_CALL_STATES ? event->state : WIRE_UNSEEN};
    bool wants_samples = collection->slow_calls && call.duration_ns >= SLOW_CALL_NS;
    if (wants_samples)
        slow_calls_note_timed_call(collection->slow_calls, &call);
    bool is_wanted = event->flags & WIRE_CALL_MAY_BE_KEPT && rules_advice(run, node->stack->function) == WIRE_KEEP_ALL;
    bool is_on_timeline = is_wanted && run->kept.timeline_calls < RUN_MOST_TIMELINE_CALLS;
    if (is_wanted && !is_on_timeline)
        run_drop_calls(run, 1);
    if (!is_on_timeline && (is_displaced || (event->flags & WIRE_CALL_IS_ORDINARY)))
        return;
    run->kept.timeline_calls += is_on_timeline;
    const GArray *attached = lane->attachments;
    call.is_abridged = event->flags & WIRE_CALL_IS_ABRIDGED || attached->len < event->attachments;
    if (event->attachments && attached->len >= event->attachments)
        attachments_read(collection, lane, &g_array_index(attached, WireEvent, attached->len - event->attachments),
                         event->attachments, &call);
    if (wants_samples)
        slow_calls_keep(collection->slow_calls, call, is_on_timeline);
    else
        (is_on_timeline ? calls_keep_on_timeline : calls_keep)(run, call);
}

static void keep_wait(const Collection *collection, CollectedLane *lane, const WireEvent *event) {
    RunWait *wait = collect_wait(collection, lane, event->subject);
    if (!wait || !wait->lock)
        return;
    KeptWait kept = {.wait = wait,
                     .pid = collection->pid,
                     .tid = event->span.tid,
                     .holder_tid = event->span.holder_tid,
                     .start_ns = collection_moment_ns(collection, event->span.start_ticks),
                     .duration_ns = (int64_t)collection_ns(collection, event->span.ticks)};
    measures_keep_wait(collection->run, kept);
    if (collection->slow_calls)
        slow_calls_note_lock_wait(collection->slow_calls, &kept);
}

/* Attachments wait in the lane, since their call may come only with the next collection. */
static void take_event(const Collection *collection, CollectedLane *lane, const WireEvent *event, bool is_displaced) {
    GArray *attached = lane->attachments;
    if (event->kind == WIRE_EVENT_CALL) {
        keep_call(collection, lane, event, is_displaced);
        g_array_set_size(attached, 0);
    } else if (event->kind == WIRE_EVENT_WAIT) {
        keep_wait(collection, lane, event);
    } else {
        if (attached->len > 2 * UINT8_MAX)
            g_array_remove_range(attached, 0, UINT8_MAX);
        g_array_append_val(attached, *event);
    }
}

typedef struct {
    Lowest slow_rank[WIRE_CALL_STATES], lots;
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
        bool is_slow = lowest_admit(&rivals->slow_rank[event->state], slow_rank_of(event->span.ticks));
        displaced[i] = !lowest_admit(&rivals->lots, event->span.lot) && !is_slow;
    }
    return displaced;
}

void collect_calls(const Collection *collection, CollectedLane *lane, const GArray *events) {
    if (collection->run->is_untimed || !events)
        return;
    g_autofree bool *displaced = find_displaced(&lane->tree, events);
    for (guint i = 0; i < events->len; i++)
        take_event(collection, lane, &g_array_index(events, WireEvent, i), displaced[i]);
}
