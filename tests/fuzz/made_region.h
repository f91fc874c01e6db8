/* A small, sound region that no program wrote: two lanes, each with main, a recursive callee, a full tree's stand-in
 * kept calls, a histogram, waits and a value. Tests spoil it from there. */
#pragma once

#include "schema/wire/message.h"

#include <stdbool.h>
#include <stddef.h>

enum { MADE_MODULE = 1, MADE_FIRST_LANE = 2, MADE_BLOCKS = 18, MADE_SIZE = MADE_BLOCKS * WIRE_BLOCK_SIZE };
enum { MADE_CALLS = 2 * 150 }; /* over all its functions */

typedef struct {
    int fd; /* holds the lock that a shim would */
    WireHeader *header;
} MadeRegion;

MadeRegion made_region_new(bool is_sealed);
void made_region_free(MadeRegion *region);
void *made_region_block(const MadeRegion *region, WireBlock block);

/* Sends bytes with a descriptor, or without if `fd` is -1. Never waits. */
bool send_with_descriptor(int socket, const void *bytes, size_t size, int fd);
