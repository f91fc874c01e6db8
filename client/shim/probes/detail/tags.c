#include "client/shim/probes/detail/tags.h"

#include "client/shim/probes/detail/ring.h"
#include "client/shim/probes/visit.h"

enum { MOST_TAGS = 16, TEXT_PER_EVENT = sizeof((WireEvent *)0)->text };

Tag *tags_set(Lane *lane, const Name *name, WireEventKind kind) {
    WireAddress address = name && !lane->counts_only ? names_locate(lane, name) : 0;
    if (!address || !visit_keep_timing(lane))
        return NULL;
    if (!lane->tags.open) {
        Setup setup = lane_setup_begin(lane);
        lane->tags.open = arena_allocate(&lane->arena, MOST_TAGS * sizeof *lane->tags.open);
        lane_setup_end(lane, setup);
    }
    uint32_t depth = (uint32_t)(lane->top - lane->frames), index = 0;
    while (index < lane->tags.count &&
           (lane->tags.open[index].depth != depth || lane->tags.open[index].event.tag.name != address))
        index++;
    if (!lane->tags.open || index == MOST_TAGS)
        return NULL;
    Tag *tag = &lane->tags.open[index];
    tag->depth = depth;
    tag->event = (WireEvent){.kind = kind, .tag.name = address};
    signal_fence();
    lane->tags.count += index == lane->tags.count;
    return tag;
}

uint8_t tags_publish(Lane *lane) {
    uint8_t events = 0;
    for (uint32_t index = 0; index < lane->tags.count; index++) {
        const Tag *tag = &lane->tags.open[index];
        if (!ring_publish(lane, &tag->event))
            break;
        events++;
        for (size_t at = 0; tag->event.kind == WIRE_EVENT_TEXT_TAG && at < tag->event.tag.text_size;
             at += TEXT_PER_EVENT, events++) {
            WireEvent piece = {.kind = WIRE_EVENT_TEXT};
            __builtin_memcpy(piece.text, tag->text + at, TEXT_PER_EVENT);
            if (!ring_publish(lane, &piece))
                return events;
        }
    }
    return events;
}
