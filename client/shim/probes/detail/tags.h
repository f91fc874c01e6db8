/* The tags of a lane's open calls, outermost first. They reach profd only with a call that is kept. */
#pragma once

#include "client/shim/probes/detail/names.h"

typedef struct Tag {
    uint32_t depth; /* of its call */
    WireEvent event;
    char text[WIRE_TAG_TEXT_SIZE];
} Tag;

/* Both give a call a tag of this name, to be filled in, or NULL if it cannot have one. */
Tag *tags_set(Lane *lane, const Name *name, WireEventKind kind); /* the call that makes the visit */
Tag *tags_set_on_top(Lane *lane, const Name *name, WireEventKind kind);
void tags_copy_text(Tag *tag, const char *text);
uint8_t tags_publish(Lane *lane); /* returns how many events that took */

/* Call when a timed call has left the stack. */
static inline void tags_drop_ended(Lane *lane) {
    while (unlikely(lane->tags.count) && lane->tags.open[lane->tags.count - 1].depth > lane->top - lane->frames)
        lane->tags.count--;
}
