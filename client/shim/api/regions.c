/* A region is a call that shares the frame of the innermost call with hooks, as an inlined function does. So it may
 * begin and end in any function without hooks, and it is repaired, parked and inherited with that call. */
#include "client/shim/probes/callers.h"
#include "client/shim/probes/detail/names.h"
#include "client/shim/probes/timed/calls.h"
#include "client/shim/probes/timed/placement.h"
#include "client/shim/probes/timed/repair.h"
#include "client/shim/probes/visit.h"
#include "client/shim/profshim.h"

PUBLIC ProfshimRegion profshim_region_begin(const char *name) {
    Hook hook = HOOK_HERE;
    Visit visit;
    Lane *lane = visit_begin(&visit, &hook);
    if (!lane)
        return NULL;
    const Name *region = names_find(lane, name);
    visit_keep_timing(lane);
    Call call =
        lane->top == lane->frames ? (Call){.sp = ABOVE_ALL_STACKS, .slot = ABOVE_ALL_STACKS} : frame_call(lane->top);
    call.key = (CallKey){.function = (uintptr_t)region | NAMED_FUNCTION, .site = hook.key.hook, .hook = hook.key.hook};
    call.link = LINK_SAME_STACK;
    Node *host = visit_node(lane);
    callers_note_region(lane, host);
    if (region)
        calls_begin_placed(lane, host, &call, 0);
    visit_end(visit);
    return region;
}

static Frame *find_open(const Lane *lane, ProfshimRegion region) {
    for (Frame *frame = lane->top; lane->frames && frame > lane->frames; frame--)
        if (frame->node->key.function == ((uintptr_t)region | NAMED_FUNCTION) && !frame->has_ended)
            return frame;
    return NULL;
}

PUBLIC void profshim_region_end(ProfshimRegion region) {
    if (!region)
        return;
    Hook hook = HOOK_HERE;
    Visit visit;
    Lane *lane = visit_begin(&visit, &hook);
    Frame *frame = lane || thread_door.lane->is_frozen ? find_open(lane ? lane : thread_door.lane, region) : NULL;
    if (frame && lane)
        repair_end_from(lane, frame);
    else if (frame)
        frame->has_ended = true;
    if (lane)
        visit_end(visit);
}
