#include "daemon/symbols/extents.h"

#include "daemon/symbols/by_address.h"
#include "daemon/symbols/code_map.h"
#include "daemon/symbols/sections.h"

#include <capstone/capstone.h>
#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    LARGEST_GAP = 16 << 20,  /* takes about a second to decode */
    LONGEST_JUMP = 16 << 10, /* a longer one leads to another function, or to a part that was split off */
    UNKNOWN_ENCODING = DW_EH_PE_omit,
};

struct Extents {
    Elf *elf;
    GArray *described; /* of Extent, in order; NULL until it is needed */
    GHashTable *gaps;  /* from a gap's start to a GArray of the starts of its functions, in order */
};

Extents *extents_new(Elf *elf) {
    Extents *extents = g_new(Extents, 1);
    *extents = (Extents){.elf = elf, .gaps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return extents;
}

void extents_free(Extents *extents) {
    if (!extents)
        return;
    g_clear_pointer(&extents->described, g_array_unref);
    g_hash_table_unref(extents->gaps);
    g_free(extents);
}

static int lowest_first(const void *one, const void *other) {
    const uint64_t *a = one, *b = other;
    return (*a > *b) - (*a < *b);
}

/* 0 for the encodings of varying width, which no linker uses for addresses. */
static size_t width_of(unsigned encoding, unsigned word_size) {
    const size_t widths[8] = {
        [DW_EH_PE_absptr] = word_size, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    return widths[encoding & 7];
}

/* How the entries that share this common entry write the address that the letter stands for. */
static unsigned encoding_of(const Dwarf_CIE *common, char wanted, unsigned word_size) {
    Bytes data = {common->augmentation_data, common->augmentation_data_size};
    size_t at = 0;
    for (const char *letter = common->augmentation; *letter; letter++)
        if (*letter == wanted)
            return (unsigned)bytes_number(data, at, 1);
        else if (*letter == 'P')
            at += 1 + width_of((unsigned)bytes_number(data, at, 1), word_size);
        else if (*letter == 'L' || *letter == 'R')
            at++;
        else if (*letter != 'z' && *letter != 'S')
            return UNKNOWN_ENCODING;
    return wanted == 'R' ? DW_EH_PE_absptr : UNKNOWN_ENCODING;
}

/* `address` is that of the bytes. 0 if there is none. */
static uint64_t read_address(Bytes bytes, uint64_t address, unsigned encoding, unsigned word_size) {
    size_t width = width_of(encoding, word_size);
    if (!width || (encoding & 0xf0) > DW_EH_PE_pcrel)
        return 0;
    uint64_t number = bytes_number(bytes, 0, width), sign = UINT64_C(1) << (8 * width - 1);
    return number && encoding & DW_EH_PE_pcrel ? address + ((number ^ sign) - sign) : number;
}

/* An entry begins with its function's start and size, and a byte for the length of the rest. `address` is its own. */
static Extent extent_of(const Dwarf_FDE *entry, uint64_t address, unsigned encodings, unsigned word_size) {
    Bytes bytes = {entry->start, (size_t)(entry->end - entry->start)};
    size_t width = width_of(encodings & 0xff, word_size), rest = 2 * width + 1;
    uint64_t start = read_address(bytes, address, encodings & 0xff, word_size);
    return (Extent){start, start + bytes_number(bytes, width, width),
                    read_address(bytes_from(bytes, rest), address + rest, encodings >> 8, word_size)};
}

/* Not from .eh_frame_hdr, which a static program may lack. libdw finds rules, but does not tell a function's start. */
static GArray *read_unwind_tables(Elf *elf) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Extent));
    GElf_Shdr header;
    Elf_Scn *section = sections_named(elf, ".eh_frame", &header);
    Bytes bytes = section_bytes(section);
    const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
    g_autoptr(GHashTable) encodings = g_hash_table_new(NULL, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next;
         bytes.size && dwarf_next_cfi(identity, elf_getdata(section, NULL), true, at, &next, &entry) == 0; at = next) {
        void *encoding;
        if (dwarf_cfi_cie_p(&entry)) {
            g_hash_table_insert(encodings, GSIZE_TO_POINTER(at),
                                GUINT_TO_POINTER(encoding_of(&entry.cie, 'R', elf_word_size(elf)) |
                                                 encoding_of(&entry.cie, 'L', elf_word_size(elf)) << 8));
        } else if (g_hash_table_lookup_extended(encodings, GSIZE_TO_POINTER(entry.fde.CIE_pointer), NULL, &encoding)) {
            Extent extent = extent_of(&entry.fde, header.sh_addr + (uint64_t)(entry.fde.start - bytes.data),
                                      GPOINTER_TO_UINT(encoding), elf_word_size(elf));
            if (extent.start && extent.start < extent.end)
                g_array_append_val(all, extent);
        }
    }
    g_array_sort(all, lowest_first);
    return all;
}

const GArray *extents_described(Extents *extents) {
    if (!extents->described)
        extents->described = read_unwind_tables(extents->elf);
    return extents->described;
}

static Extent find_extent(Extents *extents, uint64_t address, bool *is_described) {
    const Extent *all = (const Extent *)extents_described(extents)->data;
    guint above = count_at_or_below(extents->described, address);
    if ((*is_described = above && address < all[above - 1].end))
        return all[above - 1];
    GElf_Shdr header;
    if (!sections_around(extents->elf, address, &header) || !(header.sh_flags & SHF_EXECINSTR))
        return (Extent){0};
    return (Extent){
        .start = MAX(header.sh_addr, above ? all[above - 1].end : 0),
        .end = MIN(header.sh_addr + header.sh_size, above < extents->described->len ? all[above].start : UINT64_MAX)};
}

Extent extents_around(Extents *extents, uint64_t address) { return find_extent(extents, address, &(bool){false}); }

typedef struct {
    uint64_t address, jumps_to;
    bool ends_flow;
} Instruction;

/* Lists all but the padding, and adds what they call to `called`. */
static GArray *decode(Elf *elf, Extent gap, GHashTable *called) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Instruction));
    size_t size;
    const uint8_t *code = code_map_bytes(elf, gap.start, &size);
    size = MIN(size, gap.end - gap.start);
    csh decoder;
    cs_open(CS_ARCH_X86, elf_word_size(elf) == 4 ? CS_MODE_32 : CS_MODE_64, &decoder);
    cs_option(decoder, CS_OPT_SKIPDATA, CS_OPT_ON);
    cs_insn *one = cs_malloc(decoder);
    for (uint64_t address = gap.start; code && cs_disasm_iter(decoder, &code, &size, &address, one);) {
        /* Only a direct branch's operand begins with a digit. Asking for details would double the time. */
        uint64_t target = g_ascii_strtoull(one->op_str, NULL, 0);
        if (one->id == X86_INS_CALL && target != address)
            g_hash_table_add(called, GSIZE_TO_POINTER(target));
        Instruction instruction = {.address = one->address,
                                   .jumps_to = *one->mnemonic == 'j' ? target : 0,
                                   .ends_flow = one->id == X86_INS_RET || one->id == X86_INS_JMP ||
                                                one->id == X86_INS_HLT || one->id == X86_INS_UD2};
        if (one->id != X86_INS_NOP && one->id != X86_INS_INT3)
            g_array_append_val(all, instruction);
    }
    cs_free(one, 1);
    cs_close(&decoder);
    return all;
}

/* A function starts where a call leads, and where the one before has ended with no jump of its own pending. */
static GArray *divide(Elf *elf, Extent gap) {
    g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) instructions = decode(elf, gap, called);
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint64_t reach = 0;
    bool has_ended = true;
    for (guint i = 0; i < instructions->len; i++) {
        const Instruction *one = &g_array_index(instructions, Instruction, i);
        if (g_hash_table_contains(called, GSIZE_TO_POINTER(one->address)) || has_ended) {
            g_array_append_val(starts, one->address);
            reach = 0;
        }
        if (one->jumps_to - one->address < LONGEST_JUMP &&
            !g_hash_table_contains(called, GSIZE_TO_POINTER(one->jumps_to)))
            reach = MAX(reach, one->jumps_to);
        has_ended = one->ends_flow && reach <= one->address;
    }
    return starts;
}

uint64_t extents_function_start(Extents *extents, uint64_t address, Extent unnamed) {
    bool is_described;
    Extent around = find_extent(extents, address, &is_described);
    if (is_described)
        return around.start;
    Extent gap = {.start = MAX(around.start, unnamed.start), .end = MIN(around.end, unnamed.end)};
    if (gap.start >= gap.end || gap.end - gap.start > LARGEST_GAP)
        return 0;
    GArray *starts = g_hash_table_lookup(extents->gaps, GSIZE_TO_POINTER(gap.start));
    if (!starts)
        g_hash_table_insert(extents->gaps, GSIZE_TO_POINTER(gap.start), starts = divide(extents->elf, gap));
    guint above = count_at_or_below(starts, address);
    return above ? g_array_index(starts, uint64_t, above - 1) : 0;
}
