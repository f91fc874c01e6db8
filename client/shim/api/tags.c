#include "client/shim/api/tags.h"

#include "client/shim/calls.h"
#include "client/shim/profshim.h"
#include "client/shim/ring.h"
#include "client/shim/visit.h"

enum { MOST_TAGS = 16, TEXT_PER_EVENT = sizeof((WireEvent *)0)->text };

Tag *tags_set(Lane *lane, const Name *name, WireEventKind kind) {
    WireAddress address = name && !lane->counts_only ? names_locate(lane, name) : 0;
    if (!address || !visit_keep_timing(lane))
        return NULL;
    if (!lane->tags) {
        Setup setup = lane_setup_begin(lane);
        lane->tags = arena_allocate(&lane->arena, MOST_TAGS * sizeof *lane->tags);
        lane_setup_end(lane, setup);
    }
    uint32_t depth = (uint32_t)(lane->top - lane->frames), index = 0;
    while (index < lane->tag_count && (lane->tags[index].depth != depth || lane->tags[index].event.tag.name != address))
        index++;
    if (!lane->tags || index == MOST_TAGS)
        return NULL;
    Tag *tag = &lane->tags[index];
    tag->depth = depth;
    tag->event = (WireEvent){.kind = kind, .tag.name = address};
    signal_fence();
    lane->tag_count += index == lane->tag_count;
    return tag;
}

uint8_t tags_publish(Lane *lane) {
    uint8_t events = 0;
    for (uint32_t index = 0; index < lane->tag_count; index++) {
        const Tag *tag = &lane->tags[index];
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

PUBLIC void profshim_tag(const char *name, const char *text) {
    Hook hook = HOOK_HERE;
    Visit visit;
    Lane *lane = visit_begin(&visit, &hook);
    if (!lane)
        return;
    Tag *tag = tags_set(lane, names_find(lane, name), WIRE_EVENT_TEXT_TAG);
    if (tag && text) {
        size_t length = text_cut_length(text, sizeof tag->text);
        for (size_t i = 0; i < length; i++)
            ((volatile char *)tag->text)[i] = text[i];
        tag->event.tag.text_size = length;
    }
    visit_end(visit);
}

PUBLIC void profshim_tag_integer(const char *name, int64_t number) {
    Hook hook = HOOK_HERE;
    Visit visit;
    Lane *lane = visit_begin(&visit, &hook);
    if (!lane)
        return;
    Tag *tag = tags_set(lane, names_find(lane, name), WIRE_EVENT_INTEGER_TAG);
    if (tag)
        tag->event.tag.integer = number;
    visit_end(visit);
}
