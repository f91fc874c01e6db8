#include "client/shim/visit.h"

#include "client/shim/process.h"
#include "client/shim/rehearsal.h"
#include "client/shim/repair.h"

Lane *visit_begin(Visit *visit, const Hook *hook) {
    *visit = threads_admit(hook, false);
    if (!visit->door)
        return NULL;
    Lane *lane = visit->door->lane;
    if (lane->parking || (lane->top != lane->frames && frame_slot(lane->top) <= hook->sp))
        repair_top(lane, hook);
    return lane;
}

void visit_end(Visit visit) {
    Lane *lane = visit.door->lane;
    if (unlikely(lane->last_ticks >= lane->next_tending_ticks) && !lane->outer)
        visit_tend(lane);
    door_leave(visit.door, visit.generation);
}

__attribute__((cold)) void visit_tend(Lane *lane) {
    Setup setup = lane_setup_begin(lane);
    lane->next_tending_ticks = lane->last_ticks + TENDING_TICKS;
    if (!PEEK(lane->region->header->timed_call_cost) && !lane->counts_only)
        rehearsal_measure_hooks(lane->region, lane->newest_node->key.hook && key_is_bare(lane->newest_node->key));
    threads_publish_name(lane);
    process_tend(lane->region, lane->last_ticks);
    lane_setup_end(lane, setup);
}
