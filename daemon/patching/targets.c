#include "daemon/patching/targets.h"

#include "daemon/symbols/code_map.h"
#include "schema/arch/machine.h"

#include <dwarf.h>

enum { WIDEST_READ = 8 };

/* Returns the set of the addresses outside the code that instructions name. Each ends any table before it. */
static GHashTable *mark_operands(Listing *listing) {
    GHashTable *named = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < listing->instructions->len; i++) {
        const Instruction *one = listing_instruction(listing, i);
        bool takes = one->traits & POINTS_AT_TARGET || (one->traits & TAKES_TARGET && listing->has_fixed_place);
        if (instruction_calls(one) && listing_marks(listing, instruction_end(one)) & MARK_INSTRUCTION)
            listing_mark(listing, instruction_end(one), MARK_ENTERED);
        if (one->flow == FLOW_CALL || instruction_jumps(one))
            listing_mark(listing, one->target, one->flow == FLOW_CALL ? MARK_CALLED : MARK_JUMPED_TO);
        else if (takes && listing_marks(listing, one->target) & MARK_INSTRUCTION)
            listing_mark(listing, one->target, MARK_LABEL);
        else if (one->traits & POINTS_AT_TARGET)
            g_hash_table_add(named, GUINT_TO_POINTER(one->target));
        for (uint32_t at = 0; one->traits & READS_TARGET && at < WIDEST_READ; at++)
            listing_mark(listing, one->target + at, MARK_READ);
    }
    return named;
}

static void mark_pointer(Listing *listing, uint64_t pointer) {
    if (listing_marks(listing, pointer) & MARK_INSTRUCTION)
        listing_mark(listing, pointer, MARK_POINTED_AT);
}

/* A pointer that the loader relocates stands in its relocation, or in the data itself if those are packed. */
static void mark_pointers(Listing *listing) {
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
                mark_pointer(listing, (uint64_t)relocation.r_addend);
        bool may_point = listing->has_fixed_place || header.sh_flags & SHF_WRITE;
        Bytes bytes = are_in_data && is_data && may_point ? section_bytes(section) : (Bytes){0};
        for (size_t at = -header.sh_addr % sizeof(uint64_t); at < bytes.size; at += sizeof(uint64_t))
            mark_pointer(listing, bytes_number(bytes, at, sizeof(uint64_t)));
    }
}

/* Reads `table` as distances from `base` for as long as they lead into code. Nothing says how long a table is. */
static void follow_table(Listing *listing, GHashTable *named, guint piece, uint32_t table, uint32_t base) {
    Bytes bytes;
    bytes.data = code_map_bytes(listing->elf, table, &bytes.size);
    for (uint32_t at = 0; at + sizeof(int32_t) <= bytes.size; at += sizeof(int32_t)) {
        TableJump jump = {piece, base + (uint32_t)bytes_number(bytes, at, sizeof(int32_t))};
        if ((at && g_hash_table_contains(named, GUINT_TO_POINTER(table + at))) ||
            (!listing_has(listing, jump.target) && jump.target != listing->high))
            return;
        /* clang leads the cases that cannot occur to the function's end. */
        if (listing_marks(listing, jump.target) & MARK_INSTRUCTION &&
            jump.target != listing_piece(listing, piece)->end) {
            listing_mark(listing, jump.target, MARK_CASE);
            g_array_append_val(listing->table_jumps, jump);
        }
    }
}

/* A split-off part may jump through a table whose address its function took, so any address may be a table's. */
static void mark_cases(Listing *listing, GHashTable *named, guint index) {
    const Piece *piece = listing_piece(listing, index);
    const Instruction *first = listing_instruction(listing, piece->first), *end = first + piece->count;
    bool may_jump = false;
    for (const Instruction *one = first; one < end; one++)
        may_jump |= one->flow == FLOW_INDIRECT_JUMP ||
                    (one->flow == FLOW_BRANCH && (one->target < piece->start || one->target >= piece->end));
    for (const Instruction *one = first; may_jump && one < end; one++)
        if (one->traits & POINTS_AT_TARGET && !(listing_marks(listing, one->target) & MARK_INSTRUCTION))
            follow_table(listing, named, index, one->target, one->target);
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
    g_autoptr(GHashTable) named = mark_operands(listing);
    mark_pointers(listing);
    for (guint i = 0; i < listing->pieces->len; i++) {
        const Piece *piece = listing_piece(listing, i);
        mark_cases(listing, named, i);
        if (piece->landing_table && !mark_landing_pads(listing, piece))
            for (uint64_t at = piece->start; at < piece->end; at++)
                listing_mark(listing, at, MARK_ENTERED);
    }
}
