/* Location: where the bytes of a value are, at a function's first instruction or at its return. */
#pragma once

#include "schema/wire/capture.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

enum { MOST_PIECES = 8 };

typedef struct {
    WirePath path;
    bool is_in_memory;   /* the path gives its address, and not itself */
    int64_t first, size; /* in bytes, within the value; a size of 0 is all of it */
} Piece;

/* Whatever no piece covers is unknown. */
typedef struct {
    unsigned count;
    Piece pieces[MOST_PIECES];
} Location;

static inline Location location_at(WirePath address) { return (Location){1, {{address, .is_in_memory = true}}}; }
static inline Location location_in(WirePath word) { return (Location){1, {{word, .size = sizeof(uint64_t)}}}; }

/* What DWARF says of a parameter. */
typedef struct {
    Location at_entry;
    bool is_described; /* at any address */
    bool is_list;      /* otherwise it may hold only after the prologue */
    bool is_in_frame;  /* in the function's own, or its caller's */
    bool is_indirect;  /* what was passed is its address */
} Described;

Described location_describe(Dwarf_Die *parameter, Dwarf_Die *function, Dwarf_Addr start);
