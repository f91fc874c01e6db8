/* The tags of a lane's open calls, outermost first. They reach profd only with a call that is kept. */
#pragma once

#include "client/shim/probes/detail/names.h"

typedef struct Tag {
    uint32_t depth; /* of its call */
    WireEvent event;
    char text[WIRE_TAG_TEXT_SIZE];
} Tag;

/* Gives the innermost call a tag of this name, to be filled in. NULL if it cannot have one. */
Tag *tags_set(Lane *lane, const Name *name, WireEventKind kind);
uint8_t tags_publish(Lane *lane); /* returns how many events that took */

/* Call when a timed call has left the stack. */
static inline void tags_drop_ended(Lane *lane) {
    while (unlikely(lane->tags.count) && lane->tags.open[lane->tags.count - 1].depth > lane->top - lane->frames)
        lane->tags.count--;
}
