/* Extents: where functions that have no symbol begin and end. The unwind tables say so even in a stripped file, and
 * code that they leave out is divided by reading its instructions. One thread at a time. */
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdint.h>

typedef struct Extents Extents;

Extents *extents_new(Elf *elf); /* borrows it, and reads nothing until it is asked */
void extents_free(Extents *extents);

typedef struct {
    uint64_t start, end;
    uint64_t landing_table; /* says where exceptions land; 0 if there is none */
} Extent;

const GArray *extents_described(Extents *extents); /* of Extent, in order: one for each entry of the unwind tables */

/* What one entry of the unwind tables covers, or else the gap between two. Empty if `address` is not in code. */
Extent extents_around(Extents *extents, uint64_t address);
/* 0 if unknown. `unnamed` is the stretch around the address that no symbol covers. */
uint64_t extents_function_start(Extents *extents, uint64_t address, Extent unnamed);
