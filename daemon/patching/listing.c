#include "daemon/patching/listing.h"

#include "daemon/patching/exit_hooks.h"
#include "daemon/patching/targets.h"
#include "daemon/symbols/by_address.h"
#include "daemon/symbols/code_map.h"
#include "schema/arch/machine.h"

#include <dwarf.h>

enum { WIDEST_CODE = 1 << 30 };

static bool is_code(const GElf_Shdr *header) {
    return header->sh_type == SHT_PROGBITS && header->sh_flags & SHF_ALLOC && header->sh_flags & SHF_EXECINSTR;
}

static bool copy_code(Listing *listing) {
    uint64_t low = UINT64_MAX, high = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = sections_next(listing->elf, "", section, &header));)
        if (is_code(&header) && header.sh_addr < INT32_MAX) {
            low = MIN(low, header.sh_addr);
            high = MAX(high, header.sh_addr + section_bytes(section).size);
        }
    if (low >= high || high - low > WIDEST_CODE || high > INT32_MAX)
        return false;
    listing->low = (uint32_t)low;
    listing->high = (uint32_t)high;
    listing->bytes = g_malloc0(high - low);
    listing->marks = g_malloc0(high - low);
    for (Elf_Scn *section = NULL; (section = sections_next(listing->elf, "", section, &header));) {
        Bytes bytes = is_code(&header) && header.sh_addr < INT32_MAX ? section_bytes(section) : (Bytes){0};
        if (bytes.size)
            memcpy(listing->bytes + (header.sh_addr - low), bytes.data, bytes.size);
    }
    return true;
}

static int lowest_first(const void *one, const void *other) {
    const Piece *a = one, *b = other;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : b->has_unwind_table - a->has_unwind_table;
}

/* Of two that overlap, the first stays. A label without a size may be data. */
static void cut_pieces(Listing *listing, const GArray *described) {
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Piece));
    for (guint i = 0; i < described->len; i++) {
        const Extent *one = &g_array_index(described, Extent, i);
        Piece piece = {one->start, one->end, one->landing_table, .has_unwind_table = true};
        g_array_append_val(all, piece);
    }
    for (guint i = 0; i < listing->symbols->symbols->len; i++) {
        const Symbol *symbol = &g_array_index(listing->symbols->symbols, Symbol, i);
        listing_mark(listing, symbol->address, MARK_ENTERED);
        if (!symbol->is_import && !symbol->is_label)
            g_array_append_vals(all, &(Piece){.start = symbol->address, .end = symbol->address + symbol->size}, 1);
    }
    g_array_sort(all, lowest_first);
    GElf_Shdr section = {0};
    bool is_linkage_table = false;
    for (uint64_t i = 0, end = listing->low; i < all->len; i++) {
        Piece piece = g_array_index(all, Piece, i);
        if (piece.start - section.sh_addr >= section.sh_size) {
            if (!sections_around(listing->elf, piece.start, &section))
                section = (GElf_Shdr){0};
            is_linkage_table = code_map_is_linkage_table(listing->elf, piece.start);
        }
        if (piece.start < end || piece.start >= piece.end || piece.end > listing->high || !is_code(&section) ||
            is_linkage_table)
            continue;
        piece.symbol = symbol_table_at(listing->symbols, piece.start);
        g_array_append_val(listing->pieces, piece);
        end = piece.end;
    }
}

static Bytes code_between(const Listing *listing, uint64_t start, uint64_t end) {
    return (Bytes){listing_bytes(listing, (uint32_t)start), end - start};
}

static void guess_targets(Listing *listing, uint64_t start, uint64_t end) {
    for (uint32_t at = (uint32_t)start; at < end; at++)
        listing_mark(listing, decoder_guess_target(code_between(listing, at, listing->high), at), MARK_ENTERED);
}

static void decode_piece(Listing *listing, Decoder *decoder, Piece *piece, uint64_t next_start) {
    Instruction one;
    uint32_t at = (uint32_t)piece->start;
    piece->first = listing->instructions->len;
    for (; at < piece->end && decoder_read(decoder, code_between(listing, at, piece->end), at, &one); at += one.size) {
        listing_mark(listing, at, MARK_INSTRUCTION);
        g_array_append_val(listing->instructions, one);
    }
    piece->count = listing->instructions->len - piece->first;
    piece->is_decoded = at == piece->end;
    while (piece->is_decoded && at < next_start &&
           decoder_read(decoder, code_between(listing, at, next_start), at, &one) && one.flow == FLOW_FILLER)
        at += one.size;
    piece->filler_after = piece->is_decoded ? at - (uint32_t)piece->end : 0;
    guess_targets(listing, at, next_start);
}

Listing *listing_read(Symbols *symbols) {
    g_autoptr(Listing) listing = g_new(Listing, 1);
    *listing = (Listing){.elf = symbols_elf(symbols),
                         .symbols = symbols_table(symbols),
                         .pieces = g_array_new(FALSE, FALSE, sizeof(Piece)),
                         .instructions = g_array_sized_new(FALSE, FALSE, sizeof(Instruction), 1),
                         .table_jumps = g_array_new(FALSE, FALSE, sizeof(TableJump))};
    GElf_Ehdr header;
    if (!gelf_getehdr(listing->elf, &header) || header.e_machine != MACHINE_ELF_NUMBER || !copy_code(listing))
        return NULL;
    listing->has_fixed_place = header.e_type == ET_EXEC;
    listing->unwind_tables = dwarf_getcfi_elf(listing->elf);
    cut_pieces(listing, extents_described(symbols_extents(symbols)));
    g_autoptr(Decoder) decoder = decoder_new();
    Piece *pieces = (Piece *)listing->pieces->data;
    guint count = listing->pieces->len;
    guess_targets(listing, listing->low, count ? pieces[0].start : listing->high);
    for (guint i = 0; i < count; i++)
        decode_piece(listing, decoder, &pieces[i], i + 1 < count ? pieces[i + 1].start : listing->high);
    exit_hooks_find(listing, decoder);
    targets_mark(listing);
    return g_steal_pointer(&listing);
}

void listing_free(Listing *listing) {
    dwarf_cfi_end(listing->unwind_tables);
    g_free(listing->bytes);
    g_free(listing->marks);
    g_array_unref(listing->pieces);
    g_array_unref(listing->instructions);
    g_array_unref(listing->table_jumps);
    g_free(listing);
}

int listing_piece_around(const Listing *listing, uint64_t address) {
    guint above = count_at_or_below(listing->pieces, address);
    return above && address < listing_piece(listing, above - 1)->end ? (int)above - 1 : NO_PIECE;
}

/* Where the register is saved, in bytes from the frame's address; 0 if it is not, and 1 if elsewhere. */
static int64_t saved_at(Dwarf_Frame *frame, int number) {
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0 || count == 0)
        return 0;
    return count == 2 && ops[1].atom == DW_OP_plus_uconst ? (int64_t)ops[1].number : 1;
}

static FrameState read_frame(const Listing *listing, uint32_t address, bool minds_frame_pointer) {
    g_autofree Dwarf_Frame *frame = NULL;
    Dwarf_Op *ops;
    size_t count;
    if (!listing->unwind_tables || dwarf_cfi_addrframe(listing->unwind_tables, address, &frame) != 0)
        return FRAME_UNKNOWN;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_bregx ||
        saved_at(frame, dwarf_frame_info(frame, NULL, NULL, NULL)) != -(int64_t)sizeof(uint64_t))
        return FRAME_ODD;
    uint16_t frame_pointer = minds_frame_pointer ? (uint16_t)saved_at(frame, MACHINE_FRAME_POINTER) : 0;
    if (ops->number == MACHINE_STACK_POINTER && ops->number2 == sizeof(uint64_t) && !frame_pointer)
        return FRAME_EMPTY;
    return ops->number2 << 32 | (uint64_t)frame_pointer << 16 | (ops->number + 1) << 8;
}

FrameState listing_frame(const Listing *listing, uint32_t address) { return read_frame(listing, address, true); }

bool listing_frame_may_be_empty(const Listing *listing, uint32_t address) {
    return read_frame(listing, address, false) <= FRAME_EMPTY;
}
