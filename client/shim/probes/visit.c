#include "client/shim/probes/visit.h"

#include "client/shim/probes/callers.h"
#include "client/shim/probes/hook_cost.h"
#include "client/shim/probes/process.h"
#include "client/shim/probes/timed/repair.h"

Lane *visit_begin(Visit *visit, const Hook *hook) {
    *visit = threads_enter(hook, false);
    if (!visit->door)
        return NULL;
    Lane *lane = visit->door->lane;
    if (lane->parking || (lane->top != lane->frames && frame_slot(lane->top) <= hook->sp))
        repair_top(lane, hook);
    lane->visitor = hook;
    return lane;
}

Node *visit_node(Lane *lane) { return callers_node(lane, lane->visitor, false); }

bool visit_keep_timing(Lane *lane) {
    Node *node = visit_node(lane);
    node->probe->stays_timed = true;
    if (likely(probe_is_timed(node->probe)))
        return node == lane->top->node;
    Setup setup = lane_setup_begin(lane);
    probes_time_again(node->probe);
    lane_setup_end(lane, setup);
    return false;
}

static bool keeps_registers(const Node *node) {
    return node->key.hook && (key_is_bare(node->key) || node_is_patched(node));
}

__attribute__((cold)) void visit_tend(Lane *lane) {
    Setup setup = lane_setup_begin(lane);
    uint64_t now = lane_now(lane);
    lane->next_tending_ticks = now + lane_ticks_in(lane, TENDING_NS);
    if (!PEEK(lane->region->header->timed_call_cost) && !lane->counts_only)
        hook_cost_measure_hooks(lane->region, keeps_registers(lane->tree.newest_node));
    threads_publish_name(lane);
    process_tend(lane->region, now);
    lane_setup_end(lane, setup);
}
