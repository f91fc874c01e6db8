/* The names that a program gives to regions, tags and values. Each is kept once, for the life of the process and of
 * its forks. Any thread, with its lane. */
#pragma once

#include "client/shim/probes/lane.h"

typedef struct ProfshimName Name;

/* NULL if memory is refused. Once there are too many names, all new ones are the same. */
const Name *names_find(Lane *lane, const char *text);
const char *names_text(const Name *name);
/* Copies the name into the region, in a quiet section. 0 if there is no room. */
WireAddress names_publish(Region *region, const Name *name);
WireAddress names_locate(Lane *lane, const Name *name); /* the same, quickly if it is there already */

/* As a CallKey's function, a name has a bit that no address has. */
#define NAMED_FUNCTION (UINT64_C(1) << 63)

/* The longest start of the text that has at most `most` bytes and ends with a whole character. */
static inline size_t text_cut_length(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length])
        length++;
    for (int back = 0; back < 3 && length && (text[length] & 0xc0) == 0x80; back++)
        length--;
    return length;
}
