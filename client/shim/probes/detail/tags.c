#include "client/shim/probes/detail/tags.h"

#include "client/shim/probes/detail/ring.h"
#include "client/shim/probes/visit.h"

enum {
    FIRST_OPEN = 16,
    MOST_OPEN = 4096,
    GROWTH = 4,
    MOST_OF_A_CALL = 32, /* with their texts and the call's parts, they must be at most UINT8_MAX events */
    TEXT_PER_EVENT = sizeof((WireEvent *)0)->text,
};

static void grow(Lane *lane) {
    Tags *tags = &lane->tags;
    uint32_t capacity = tags->capacity ? tags->capacity * GROWTH : FIRST_OPEN;
    Setup setup = lane_setup_begin(lane);
    Tag *open = arena_allocate(&lane->arena, capacity * sizeof *open);
    if (open) {
        for (uint32_t i = 0; i < tags->count; i++)
            open[i] = tags->open[i];
        tags->open = open;
        tags->capacity = capacity;
    }
    lane_setup_end(lane, setup);
}

/* The last place is for a tag without a name. Until its call ends no call has tags, since one that lacks its own would
 * show a caller's of the same name instead. */
static bool has_overflowed(const Tags *tags) { return tags->count && !tags->open[tags->count - 1].event.tag.name; }

static uint32_t find_place(const Tags *tags, uint32_t depth, WireAddress name) {
    for (uint32_t index = tags->count; index-- > 0 && tags->open[index].depth == depth;)
        if (tags->open[index].event.tag.name == name)
            return index;
    return tags->count;
}

Tag *tags_set_on_top(Lane *lane, const Name *name, WireEventKind kind) {
    Tags *tags = &lane->tags;
    WireAddress address = name && !lane->counts_only ? names_locate(lane, name) : 0;
    if (!address || has_overflowed(tags))
        return NULL;
    uint32_t depth = (uint32_t)(lane->top - lane->frames), index = find_place(tags, depth, address);
    if (index + 1 >= tags->capacity && tags->capacity < MOST_OPEN)
        grow(lane);
    if (!tags->open)
        return NULL;
    bool fits = index + 1 < tags->capacity;
    Tag *tag = &tags->open[index];
    tag->depth = depth;
    tag->event = (WireEvent){.kind = kind, .tag.name = fits ? address : 0};
    signal_fence();
    tags->count += index == tags->count;
    return fits ? tag : NULL;
}

Tag *tags_set(Lane *lane, const Name *name, WireEventKind kind) {
    return name && !lane->counts_only && visit_keep_timing(lane) ? tags_set_on_top(lane, name, kind) : NULL;
}

void tags_copy_text(Tag *tag, const char *text) {
    size_t length = text_cut_length(text, sizeof tag->text);
    for (size_t i = 0; i < length; i++)
        ((volatile char *)tag->text)[i] = text[i];
    tag->event.tag.text_size = length;
}

/* Finds the innermost tag of each name, innermost first. Returns how many. */
static uint32_t choose(const Tags *tags, uint16_t chosen[MOST_OF_A_CALL]) {
    uint32_t count = 0;
    for (uint32_t index = tags->count; index-- > 0 && count < MOST_OF_A_CALL;) {
        uint32_t same = 0;
        while (same < count && tags->open[chosen[same]].event.tag.name != tags->open[index].event.tag.name)
            same++;
        if (same == count)
            chosen[count++] = (uint16_t)index;
    }
    return count;
}

uint8_t tags_publish(Lane *lane) {
    uint8_t events = 0;
    uint16_t chosen[MOST_OF_A_CALL];
    for (uint32_t left = has_overflowed(&lane->tags) ? 0 : choose(&lane->tags, chosen); left-- > 0;) {
        const Tag *tag = &lane->tags.open[chosen[left]];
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
