#include "daemon/attribute/witness.h"

void witness_tell(const HookedStacks *stacks, const BatchEntry *entry, double preempted_per_running, FrameList list,
                  Sightings *sightings) {
    bool is_waiting = entry->sighting == SEEN_BLOCKED;
    double ns = (double)entry->amount.ns, preempted_ns = is_waiting ? 0 : ns * preempted_per_running;
    HookedPlace place = hooked_stacks_place(stacks, list);
    Sighted *function = place.stack ? g_hash_table_lookup(sightings->sighted, place.stack->function->name) : NULL;
    if (place.is_shim || function || is_waiting || list.is_whole)
        sightings->lane.all_ns += ns + preempted_ns;
    if (!place.is_shim && !function && is_waiting)
        sightings->lane.unplaced_wait_ns += ns;
    Sighted *seen = place.is_shim ? &sightings->lane.hooks : function;
    if (!seen)
        return;
    *(is_waiting ? &seen->waiting_ns : &seen->running_ns) += ns;
    seen->waiting_ns += preempted_ns;
    Sighted *stack = place.is_shim || is_waiting ? NULL : g_hash_table_lookup(sightings->sighted, place.stack);
    if (stack && place.depth < list.count)
        stack->running_ns += ns;
}
