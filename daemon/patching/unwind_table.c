#include "daemon/patching/unwind_table.h"

#include "schema/arch/machine.h"

#include <dwarf.h>

#define NAMES "\0.text\0.eh_frame\0.symtab\0.strtab\0profd_probes"

enum { NAME_OF_TEXT = 1, NAME_OF_FRAMES = 7, NAME_OF_SYMBOLS = 17, NAME_OF_NAMES = 25, NAME_OF_STUBS = 33 };
enum { TEXT = 1, FRAMES, SYMBOLS, STRINGS, SECTIONS };

typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTIONS];
    Elf64_Sym symbols[2];
    char names[sizeof NAMES];
} DebugHead;

static void add_constant(Draft *draft, uint32_t number) {
    DRAFT_ADD(draft, DW_OP_const4u);
    draft_add_32(draft, number);
}

static void add_address(Draft *draft, WireRelocationKind kind, int64_t addend) {
    DRAFT_ADD(draft, DW_OP_const8u);
    draft_add_relocated(draft, kind, addend);
}

/* This is wire_plan_place() as a DWARF expression, so that one entry serves all the stubs. */
static void add_search(Draft *draft, const WirePlan *header) {
    DRAFT_ADD(draft, DW_OP_breg0 + MACHINE_RETURN_ADDRESS, 0);
    add_address(draft, WIRE_RELOCATE_BASE, 0);
    DRAFT_ADD(draft, DW_OP_minus);
    add_address(draft, WIRE_RELOCATE_BASE, header->places.offset);
    for (uint32_t count = header->places.count; count > 1; count -= count / 2) {
        DRAFT_ADD(draft, DW_OP_dup);
        add_constant(draft, count / 2 * (uint32_t)sizeof(WirePlace));
        DRAFT_ADD(draft, DW_OP_plus, DW_OP_deref_size, sizeof(uint32_t), DW_OP_pick, 2, DW_OP_le);
        add_constant(draft, count / 2 * (uint32_t)sizeof(WirePlace));
        DRAFT_ADD(draft, DW_OP_mul, DW_OP_plus);
    }
    DRAFT_ADD(draft, DW_OP_plus_uconst, offsetof(WirePlace, address), DW_OP_deref_size, sizeof(uint32_t));
    add_address(draft, WIRE_RELOCATE_BIAS, 1); /* an unwinder looks at the byte before a return address */
    DRAFT_ADD(draft, DW_OP_plus);
}

static void end_entry(Draft *draft, uint32_t start) {
    draft_align(draft, sizeof(uint64_t), DW_CFA_nop);
    draft_set_32(draft, start, draft_offset(draft) - start - 4);
}

/* Returns the offset of the stubs' entry. */
static uint32_t add_entries(Draft *draft, const WirePlan *header) {
    uint32_t common = draft_offset(draft);
    draft_add(draft, &(uint64_t){0}, sizeof(uint64_t)); /* its length and id */
    DRAFT_ADD(draft, 1, 'z', 'R', 0, 1, 1, MACHINE_RETURN_ADDRESS, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4);
    DRAFT_ADD(draft, DW_CFA_def_cfa, MACHINE_STACK_POINTER, 0);
    end_entry(draft, common);
    uint32_t entry = draft_offset(draft);
    draft_add_32(draft, 0);
    draft_add_32(draft, draft_offset(draft) - common);
    draft_add_32(draft, (int64_t)header->code.offset - draft_offset(draft));
    draft_add_32(draft, header->code.count);
    DRAFT_ADD(draft, 0, DW_CFA_val_expression, MACHINE_RETURN_ADDRESS, 0, 0);
    uint32_t expression = draft_offset(draft);
    add_search(draft, header);
    uint32_t size = draft_offset(draft) - expression;
    draft->bytes->data[expression - 2] = (uint8_t)(size | 0x80);
    draft->bytes->data[expression - 1] = (uint8_t)(size >> 7);
    end_entry(draft, entry);
    draft_add_32(draft, 0);
    return entry;
}

static void add_index(Draft *draft, WirePlan *header, uint32_t frames, uint32_t entry) {
    int64_t index = header->unwind_index.offset = draft_offset(draft);
    DRAFT_ADD(draft, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4);
    draft_add_32(draft, (int64_t)frames - draft_offset(draft));
    draft_add_32(draft, 1);
    draft_add_32(draft, header->code.offset - index);
    draft_add_32(draft, entry - index);
    header->unwind_index.count = draft_offset(draft) - header->unwind_index.offset;
}

static DebugHead describe_file(const WirePlan *plan) {
    return (DebugHead){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_EXEC,
                   .e_machine = MACHINE_ELF_NUMBER,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(DebugHead, sections),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = SECTIONS,
                   .e_shstrndx = STRINGS},
        .sections = {[TEXT] = {NAME_OF_TEXT, SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, .sh_size = plan->code.count},
                     [FRAMES] = {NAME_OF_FRAMES, SHT_PROGBITS, SHF_ALLOC, .sh_offset = sizeof(DebugHead),
                                 .sh_size = plan->debug_file.count - sizeof(DebugHead)},
                     [SYMBOLS] = {NAME_OF_SYMBOLS, SHT_SYMTAB, .sh_offset = offsetof(DebugHead, symbols),
                                  .sh_size = 2 * sizeof(Elf64_Sym), .sh_link = STRINGS, .sh_info = 1,
                                  .sh_entsize = sizeof(Elf64_Sym)},
                     [STRINGS] = {NAME_OF_NAMES, SHT_STRTAB, .sh_offset = offsetof(DebugHead, names),
                                  .sh_size = sizeof NAMES}},
        .symbols[1] = {NAME_OF_STUBS, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), .st_shndx = TEXT,
                       .st_size = plan->code.count},
        .names = NAMES};
}

void unwind_table_write(Draft *draft, WirePlan *header) {
    draft_align(draft, sizeof(uint64_t), 0);
    uint32_t file = header->debug_file.offset = draft_offset(draft), frames = file + (uint32_t)sizeof(DebugHead);
    g_byte_array_set_size(draft->bytes, frames);
    uint32_t entry = add_entries(draft, header);
    header->debug_file.count = draft_offset(draft) - file;
    DebugHead head = describe_file(header);
    memcpy(draft->bytes->data + file, &head, sizeof head);
    draft_relocate(draft, file + offsetof(DebugHead, sections[TEXT].sh_addr), WIRE_RELOCATE_BASE, header->code.offset);
    draft_relocate(draft, file + offsetof(DebugHead, sections[FRAMES].sh_addr), WIRE_RELOCATE_BASE, frames);
    draft_relocate(draft, file + offsetof(DebugHead, symbols[1].st_value), WIRE_RELOCATE_BASE, header->code.offset);
    add_index(draft, header, frames, entry);
}
