#include "tests/fuzz/made_module.h"

#include "daemon/patching/planner.h"
#include "schema/arch/machine.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CODE = 1, DATA, UNWIND_TABLE, SYMBOLS, NAMES, SECTIONS, ENTRY_BYTES = 24 };

static uint32_t add_name(MadeModule *module, const char *name) {
    uint32_t at = (uint32_t)module->sections[NAMES].sh_size;
    if (at + strlen(name) >= sizeof module->names)
        return 0;
    module->sections[NAMES].sh_size += g_strlcpy(module->names + at, name, sizeof module->names - at) + 1;
    return at;
}

static void add_section(MadeModule *module, int index, const char *name, size_t offset, Elf64_Shdr header) {
    header.sh_offset = offset;
    header.sh_addr = header.sh_flags ? MADE_BASE + offset : 0;
    module->sections[index] = header;
    module->sections[index].sh_name = add_name(module, name);
}

void made_module_begin(MadeModule *module, bool has_fixed_place) {
    *module =
        (MadeModule){.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                                .e_type = has_fixed_place ? ET_EXEC : ET_DYN,
                                .e_machine = MACHINE_ELF_NUMBER,
                                .e_version = EV_CURRENT,
                                .e_phoff = offsetof(MadeModule, segment),
                                .e_shoff = offsetof(MadeModule, sections),
                                .e_ehsize = sizeof(Elf64_Ehdr),
                                .e_phentsize = sizeof(Elf64_Phdr),
                                .e_phnum = 1,
                                .e_shentsize = sizeof(Elf64_Shdr),
                                .e_shnum = SECTIONS,
                                .e_shstrndx = NAMES},
                     .segment = {PT_LOAD, PF_R | PF_X, 0, MADE_BASE, MADE_BASE, sizeof *module, sizeof *module, 4096},
                     .unwind_table = {ENTRY_BYTES - 4, [8] = 1, 'z', 'R', 0, 1, 0x78 /* -8 */, MACHINE_RETURN_ADDRESS,
                                      1, DW_EH_PE_udata4, DW_CFA_def_cfa, MACHINE_STACK_POINTER, 8,
                                      DW_CFA_offset | MACHINE_RETURN_ADDRESS, 1}};
    add_section(module, NAMES, ".strtab", offsetof(MadeModule, names), (Elf64_Shdr){0, SHT_STRTAB, .sh_size = 1});
    add_section(module, CODE, ".text", offsetof(MadeModule, code),
                (Elf64_Shdr){0, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, .sh_size = MADE_CODE_BYTES});
    add_section(module, DATA, ".rodata", offsetof(MadeModule, data),
                (Elf64_Shdr){0, SHT_PROGBITS, SHF_ALLOC, .sh_size = MADE_DATA_BYTES});
    add_section(module, UNWIND_TABLE, ".eh_frame", offsetof(MadeModule, unwind_table),
                (Elf64_Shdr){0, SHT_PROGBITS, SHF_ALLOC, .sh_size = ENTRY_BYTES});
    add_section(module, SYMBOLS, ".symtab", offsetof(MadeModule, symbols),
                (Elf64_Shdr){0, SHT_SYMTAB, .sh_size = sizeof(Elf64_Sym), .sh_link = NAMES, .sh_info = 1,
                             .sh_entsize = sizeof(Elf64_Sym)});
}

void made_module_add_function(MadeModule *module, const char *name, uint32_t start, uint32_t end) {
    uint32_t at = (uint32_t)module->sections[UNWIND_TABLE].sh_size;
    g_assert(at <= MADE_FUNCTIONS * ENTRY_BYTES);
    const uint32_t entry[] = {ENTRY_BYTES - 4, at + 4, MADE_CODE + start, end - start};
    memcpy(module->unwind_table + at, entry, sizeof entry);
    module->sections[UNWIND_TABLE].sh_size += ENTRY_BYTES;
    if (!name)
        return;
    module->symbols[module->sections[SYMBOLS].sh_size / sizeof(Elf64_Sym)] = (Elf64_Sym){
        add_name(module, name), ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, CODE, MADE_CODE + start, end - start};
    module->sections[SYMBOLS].sh_size += sizeof(Elf64_Sym);
}

GBytes *made_module_plan(const MadeModule *module) {
    elf_version(EV_CURRENT);
    int fd = memfd_create("module", MFD_CLOEXEC);
    struct stat file;
    if (write(fd, module, sizeof *module) != sizeof *module || fstat(fd, &file) != 0)
        g_error("cannot write a module");
    WireModule wanted = {.stamp = wire_file_stamp(&file)};
    Symbols *symbols = symbols_open(fd, "/nowhere/module", &wanted);
    GBytes *plan = symbols ? planner_plan(symbols, &wanted) : NULL;
    symbols_free(symbols);
    return plan;
}
