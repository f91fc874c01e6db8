/* The part of a harvest that keeps single calls. */
#include "daemon/ingest/harvest.h"

static void keep(const Harvest *harvest, const Tree *tree, const WireEvent *event, bool estimated) {
    if (event->kind != WIRE_EVENT_CALL || event->node >= tree->nodes->len || !tree_node(tree, event->node)->function)
        return;
    KeptCall call = {.stack = tree_node(tree, event->node)->stack,
                     .start_ns =
                         harvest->start_ns + (int64_t)harvest_ns(harvest, event->start_ticks - harvest->start_ticks),
                     .duration_ns = (int64_t)harvest_ns(harvest, event->duration_ticks),
                     .pid = harvest->pid,
                     .tid = event->tid,
                     .lot = event->lot,
                     .estimated = estimated};
    run_keep_call(harvest->run, call);
}

static bool was_timed(const Tree *tree, const GArray *long_events, const Standstill *stay) {
    for (guint i = 0; i < long_events->len; i++) {
        const WireEvent *event = &g_array_index(long_events, WireEvent, i);
        if (tree_node(tree, event->node)->context == stay->context && event->start_ticks <= stay->end_ticks &&
            event->start_ticks + event->duration_ticks >= stay->start_ticks)
            return true;
    }
    return false;
}

void harvest_calls(const Harvest *harvest, const HarvestedLane *lane, const GArray *events,
                   const SampleBatch *samples) {
    enum { LONG_NS = 1000000, MOST_LONG_EVENTS = 4096 };
    const Tree *tree = &lane->tree;
    g_autoptr(GArray) long_events = g_array_new(FALSE, FALSE, sizeof(WireEvent));
    for (guint i = 0; events && i < events->len; i++) {
        const WireEvent *event = &g_array_index(events, WireEvent, i);
        keep(harvest, tree, event, false);
        if (event->node < tree->nodes->len && harvest_ns(harvest, event->duration_ticks) > LONG_NS &&
            long_events->len < MOST_LONG_EVENTS)
            g_array_append_val(long_events, *event);
    }
    /* The one call in a million of a counted function that blocks is known only from the sampler. */
    for (guint i = 0; samples->standstills && i < samples->standstills->len; i++) {
        const Standstill *stay = &g_array_index(samples->standstills, Standstill, i);
        if (!tree_is_context(tree, stay->context) ||
            !g_array_index(tree->counters, Counters, stay->context).counted_calls || was_timed(tree, long_events, stay))
            continue;
        WireEvent event = {.kind = WIRE_EVENT_CALL,
                           .node = stay->context,
                           .tid = stay->tid,
                           .lot = UINT32_MAX,
                           .start_ticks = stay->start_ticks,
                           .duration_ticks = stay->end_ticks - stay->start_ticks};
        keep(harvest, tree, &event, true);
    }
}
