#include "daemon/patching/targets.h"

#include "daemon/symbols/code_map.h"
#include "schema/wire/plan.h"

#include <dwarf.h>

enum { WIDEST_READ = 8 };

/* Outside the pieces, nobody knows where instructions start. */
static bool may_start_instruction(const Listing *listing, uint64_t address) {
    return listing_marks(listing, address) & MARK_INSTRUCTION ||
           (listing_has(listing, address) && listing_piece_around(listing, address) == NO_PIECE);
}

/* `named` is the set of the addresses of data that something names. Each probably ends any table before it. */
static void mark_address(Listing *listing, GHashTable *named, uint64_t address, uint8_t mark) {
    if (may_start_instruction(listing, address))
        listing_mark(listing, address, mark);
    if (address <= INT32_MAX && !(listing_marks(listing, address) & MARK_INSTRUCTION))
        g_hash_table_add(named, GSIZE_TO_POINTER(address));
}

static bool names_address(const Listing *listing, const Instruction *one) {
    return one->traits & POINTS_AT_TARGET || (one->traits & TAKES_TARGET && listing->has_fixed_place);
}

static void mark_operands(Listing *listing, GHashTable *named, const Instruction *one) {
    if (instruction_calls(one) && listing_marks(listing, instruction_end(one)) & MARK_INSTRUCTION)
        listing_mark(listing, instruction_end(one), MARK_ENTERED);
    if (one->flow == FLOW_CALL || instruction_jumps(one))
        listing_mark(listing, one->target, one->flow == FLOW_CALL ? MARK_CALLED : MARK_JUMPED_TO);
    else if (names_address(listing, one))
        mark_address(listing, named, one->target, MARK_LABEL);
    if (one->constant && listing->has_fixed_place)
        mark_address(listing, named, one->constant, MARK_LABEL);
    bool reads =
        one->traits & READS_TARGET || (one->traits & POINTS_AT_TARGET && !may_start_instruction(listing, one->target));
    for (uint32_t at = 0; reads && at < WIDEST_READ; at++)
        listing_mark(listing, one->target + at, MARK_READ);
}

/* A pointer that the loader relocates stands in its relocation, or in the data itself if those are packed. */
static void mark_pointers(Listing *listing, GHashTable *named) {
    GElf_Shdr header;
    bool are_in_data = listing->has_fixed_place || sections_next(listing->elf, ".relr", NULL, &header);
    for (Elf_Scn *section = NULL; (section = sections_next(listing->elf, "", section, &header));) {
        bool is_data = header.sh_type == SHT_PROGBITS || header.sh_type == SHT_INIT_ARRAY ||
                       header.sh_type == SHT_FINI_ARRAY || header.sh_type == SHT_PREINIT_ARRAY;
        if (!(header.sh_flags & SHF_ALLOC))
            continue;
        GElf_Rela relocation;
        Elf_Data *relocations = header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
        for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++)
            if (!GELF_R_SYM(relocation.r_info))
                mark_address(listing, named, (uint64_t)relocation.r_addend, MARK_POINTED_AT);
        bool may_point = listing->has_fixed_place || header.sh_flags & SHF_WRITE;
        Bytes bytes = are_in_data && is_data && may_point ? section_bytes(section) : (Bytes){0};
        for (size_t at = -header.sh_addr % sizeof(uint64_t); at < bytes.size; at += sizeof(uint64_t))
            mark_address(listing, named, bytes_number(bytes, at, sizeof(uint64_t)), MARK_POINTED_AT);
    }
}

static void add_case(Listing *listing, guint piece, uint32_t target) {
    /* clang leads the cases that cannot occur to the function's end. */
    if (!(listing_marks(listing, target) & MARK_INSTRUCTION) || target == listing_piece(listing, piece)->end)
        return;
    listing_mark(listing, target, MARK_CASE);
    g_array_append_vals(listing->table_jumps, &(TableJump){piece, target}, 1);
}

/* Nothing says how long a table is. Code may name an address before an array, which then lies in the table before
 * that. So what leads to an instruction is marked beyond such an address too, though not as this piece's case. */
static void follow_distances(Listing *listing, GHashTable *named, guint piece, uint32_t table) {
    Bytes bytes;
    bytes.data = code_map_bytes(listing->elf, table, &bytes.size);
    bool may_have_ended = false;
    for (uint32_t at = 0; at + sizeof(int32_t) <= bytes.size; at += sizeof(int32_t)) {
        uint32_t target = table + (uint32_t)bytes_number(bytes, at, sizeof(int32_t));
        may_have_ended |= at && g_hash_table_contains(named, GUINT_TO_POINTER(table + at));
        if (target == listing_piece(listing, piece)->end)
            continue;
        if (may_have_ended ? !(listing_marks(listing, target) & MARK_INSTRUCTION) : !listing_has(listing, target))
            return;
        if (may_have_ended)
            listing_mark(listing, target, MARK_ENTERED);
        else
            add_case(listing, piece, target);
    }
}

/* Its targets are marked already. If one lies within the piece, they are its cases and not functions. */
static void follow_addresses(Listing *listing, GHashTable *named, guint index, uint32_t table) {
    const Piece *piece = listing_piece(listing, index);
    Bytes bytes;
    bytes.data = code_map_bytes(listing->elf, table, &bytes.size);
    bool leads_within = false;
    uint32_t size = 0;
    for (uint64_t target; listing_has(listing, target = bytes_number(bytes, size, sizeof target)) && target &&
                          !(size && g_hash_table_contains(named, GUINT_TO_POINTER(table + size)));
         size += sizeof target)
        leads_within |= target > piece->start && target < piece->end;
    for (uint32_t at = 0; leads_within && at < size; at += sizeof(uint64_t))
        add_case(listing, index, (uint32_t)bytes_number(bytes, at, sizeof(uint64_t)));
}

static bool jumps_through_pointer(const Listing *listing, const Piece *piece) {
    for (guint i = piece->first; i < piece->first + piece->count; i++)
        if (listing_instruction(listing, i)->flow == FLOW_INDIRECT_JUMP)
            return true;
    return false;
}

/* A split-off part may jump through a table whose address its function took, and the reverse. */
static bool may_use_table(const Listing *listing, guint index, const bool *jumps) {
    const Piece *piece = listing_piece(listing, index);
    for (guint i = piece->first; i < piece->first + piece->count && !jumps[index]; i++) {
        const Instruction *one = listing_instruction(listing, i);
        bool leaves = instruction_jumps(one) && (one->target < piece->start || one->target >= piece->end) &&
                      !(listing_marks(listing, one->target) & MARK_CALLED);
        int to = leaves ? listing_piece_around(listing, one->target) : NO_PIECE;
        if (to != NO_PIECE && jumps[to])
            return true;
    }
    return jumps[index];
}

/* Any address that the piece names may be a table's. */
static void mark_cases(Listing *listing, GHashTable *named, guint index) {
    const Piece *piece = listing_piece(listing, index);
    for (guint i = piece->first; i < piece->first + piece->count; i++) {
        const Instruction *one = listing_instruction(listing, i);
        if (listing_marks(listing, one->target) & MARK_INSTRUCTION)
            continue;
        if (one->traits & POINTS_AT_TARGET)
            follow_distances(listing, named, index, one->target);
        if (names_address(listing, one))
            follow_addresses(listing, named, index, one->target);
    }
}

/* From a label, code may compute other places or read data. And what nothing is known to reach, a pointer may. */
static bool has_hidden_targets(const Listing *listing, const Piece *piece, bool jumps) {
    bool is_reached = true;
    for (guint i = 0; i < piece->count; i++) {
        const Instruction *one = listing_instruction(listing, piece->first + i);
        uint8_t marks = listing_marks(listing, one->address);
        is_reached |= (marks & MARKS_OF_TARGETS) != 0;
        if ((i && marks & MARK_LABEL) || (jumps && !is_reached && one->flow != FLOW_FILLER && one->flow != FLOW_STOP))
            return true;
        is_reached &= !instruction_ends_flow(one);
    }
    return false;
}

static void mark_from(Listing *listing, const Piece *piece, uint64_t start) {
    for (uint64_t at = start; at < piece->end + piece->filler_after; at++)
        listing_mark(listing, at, MARK_ENTERED);
}

static uint64_t end_of_entry(const Listing *listing, const Piece *piece) {
    const Instruction *first = listing_instruction(listing, piece->first);
    uint64_t end = (first->flow == FLOW_MARKER ? instruction_end(first) : piece->start) + WIRE_PATCH_BYTES;
    for (const Instruction *one = first; one < first + piece->count; one++)
        if (instruction_end(one) >= end || instruction_ends_flow(one))
            return instruction_end(one);
    return piece->end;
}

static uint64_t read_unsigned(Bytes *bytes) {
    uint64_t number = 0, byte;
    unsigned shift = 0;
    do {
        byte = bytes_number(*bytes, 0, 1);
        number |= (byte & 0x7f) << (shift & 63);
        shift += 7;
        *bytes = bytes_from(*bytes, 1);
    } while (byte & 0x80);
    return number;
}

static uint64_t read_fixed(Bytes *bytes, size_t size) {
    uint64_t number = bytes_number(*bytes, 0, size);
    *bytes = bytes_from(*bytes, size);
    return number;
}

static uint64_t read_encoded(Bytes *bytes, uint64_t encoding) {
    return encoding == DW_EH_PE_uleb128 ? read_unsigned(bytes) : read_fixed(bytes, sizeof(uint32_t));
}

/* The format is that of gcc's personality routines, which clang and rustc share. False if it is another. */
static bool mark_landing_pads(Listing *listing, const Piece *piece) {
    Bytes bytes;
    bytes.data = code_map_bytes(listing->elf, piece->landing_table, &bytes.size);
    if (read_fixed(&bytes, 1) != DW_EH_PE_omit)
        return false;
    if (read_fixed(&bytes, 1) != DW_EH_PE_omit)
        read_unsigned(&bytes);
    uint64_t encoding = read_fixed(&bytes, 1), size = read_unsigned(&bytes);
    if ((encoding != DW_EH_PE_uleb128 && encoding != DW_EH_PE_udata4) || size > bytes.size)
        return false;
    for (bytes.size = size; bytes.size; read_unsigned(&bytes)) {
        read_encoded(&bytes, encoding); /* the start and the size of what throws */
        read_encoded(&bytes, encoding);
        uint64_t pad = read_encoded(&bytes, encoding);
        if (pad)
            listing_mark(listing, piece->start + pad, MARK_ENTERED);
    }
    return true;
}

void targets_mark(Listing *listing) {
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autofree bool *jumps = g_new(bool, listing->pieces->len + 1);
    for (guint i = 0; i < listing->instructions->len; i++)
        mark_operands(listing, named, listing_instruction(listing, i));
    mark_pointers(listing, named);
    for (guint i = 0; i < listing->pieces->len; i++)
        jumps[i] = jumps_through_pointer(listing, listing_piece(listing, i));
    for (guint i = 0; i < listing->pieces->len; i++) {
        const Piece *piece = listing_piece(listing, i);
        if (may_use_table(listing, i, jumps))
            mark_cases(listing, named, i);
        if (piece->landing_table && !mark_landing_pads(listing, piece))
            mark_from(listing, piece, piece->start);
    }
    for (guint i = 0; i < listing->pieces->len; i++) {
        Piece *piece = &g_array_index(listing->pieces, Piece, i);
        piece->has_hidden_targets = has_hidden_targets(listing, piece, jumps[i]);
        if (piece->has_hidden_targets)
            mark_from(listing, piece, end_of_entry(listing, piece));
    }
}
