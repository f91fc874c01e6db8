/* Listing: a module's machine code, cut into pieces and decoded, with a mark on each place that control may reach other
 * than from the instruction before. Too many marks only cost room for patches; a missing one would crash the program.
 */
#pragma once

#include "daemon/patching/decoder.h"
#include "daemon/symbols/symbols.h"

enum {
    MARK_INSTRUCTION = 1 << 0,
    MARK_JUMPED_TO = 1 << 1, /* by an instruction that names the place */
    MARK_CALLED = 1 << 2,
    MARK_POINTED_AT = 1 << 3, /* by data */
    MARK_LABEL = 1 << 4,      /* code takes its address */
    MARK_CASE = 1 << 5,       /* of a jump table */
    MARK_ENTERED = 1 << 6,    /* by a return, an exception, a symbol, or code that could not be decoded */
    MARK_READ = 1 << 7,
    MARKS_OF_TARGETS = MARK_JUMPED_TO | MARK_CALLED | MARK_POINTED_AT | MARK_LABEL | MARK_CASE | MARK_ENTERED,
};

/* What one entry of the unwind tables covers, or else one symbol: a function, or a part that was split off one. */
typedef struct {
    uint64_t start, end;
    uint64_t landing_table; /* 0 if it has none */
    const Symbol *symbol;   /* may be NULL */
    guint first, count;     /* its instructions */
    uint32_t filler_after;  /* in bytes */
    bool is_decoded;        /* to its end */
    bool has_unwind_table;
    bool has_hidden_targets; /* or data; all of it but its first few bytes is then marked */
} Piece;

/* A jump table's way from one piece to a place. */
typedef struct {
    guint piece;
    uint32_t target;
} TableJump;

typedef struct {
    Elf *elf;
    const SymbolTable *symbols;
    Dwarf_CFI *unwind_tables; /* may be NULL */
    bool has_fixed_place;
    uint32_t low, high; /* around all its code */
    uint8_t *bytes, *marks;
    GArray *pieces, *instructions; /* both in order of address */
    GArray *table_jumps;
} Listing;

/* Borrows the symbols. NULL if the module has no code, or code that is too far apart. */
Listing *listing_read(Symbols *symbols);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

static inline bool listing_has(const Listing *listing, uint64_t address) {
    return address >= listing->low && address < listing->high;
}

static inline uint8_t listing_marks(const Listing *listing, uint64_t address) {
    return listing_has(listing, address) ? listing->marks[address - listing->low] : 0;
}

static inline void listing_mark(Listing *listing, uint64_t address, uint8_t mark) {
    if (listing_has(listing, address))
        listing->marks[address - listing->low] |= mark;
}

static inline const uint8_t *listing_bytes(const Listing *listing, uint32_t address) {
    return listing->bytes + (address - listing->low);
}

static inline const Piece *listing_piece(const Listing *listing, guint index) {
    return &g_array_index(listing->pieces, Piece, index);
}

static inline const Instruction *listing_instruction(const Listing *listing, guint index) {
    return &g_array_index(listing->instructions, Instruction, index);
}

enum { NO_PIECE = -1 };
int listing_piece_around(const Listing *listing, uint64_t address);

/* Equal at two places if one rule unwinds both. 0 if there is no rule. */
typedef uint64_t FrameState;
enum { FRAME_UNKNOWN, FRAME_EMPTY /* the return address is on top of the stack */, FRAME_ODD };
FrameState listing_frame(const Listing *listing, uint32_t address);
/* The same but for the registers that are saved, so that it is FRAME_EMPTY after an epilogue too. */
bool listing_frame_may_be_empty(const Listing *listing, uint32_t address);
