#include "daemon/tracer/process/exports.h"

#include "daemon/symbols/sections.h"
#include "schema/arch/machine.h"

enum { HIDDEN_VERSION = 0x8000 };

static bool find_symbol(Elf *elf, const char *name, GElf_Sym *found) {
    GElf_Shdr header, versions_header;
    Elf_Scn *section = elf ? sections_named(elf, ".dynsym", &header) : NULL;
    if (!section)
        return false;
    Elf_Data *symbols = elf_getdata(section, NULL);
    Elf_Data *versions = elf_getdata(sections_named(elf, ".gnu.version", &versions_header), NULL);
    bool is_found = false;
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF || g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), name) != 0)
            continue;
        GElf_Versym version = 0;
        gelf_getversym(versions, i, &version);
        *found = symbol;
        is_found = true;
        if (!(version & HIDDEN_VERSION))
            break;
    }
    return is_found;
}

Export exports_find(const TargetModule *module, const char *name) {
    GElf_Sym symbol;
    return find_symbol(module->image->elf, name, &symbol) ? (Export){module->bias + symbol.st_value, symbol.st_size}
                                                          : (Export){0};
}

/* The loader has filled in where some of the module's variables are, and all lie in one block. */
int64_t exports_find_thread_local(const Target *target, const TargetModule *module, const char *name) {
    Elf *elf = module->image->elf;
    GElf_Sym symbol;
    GElf_Shdr header;
    GElf_Rela entry;
    int64_t offset;
    Elf_Scn *section = find_symbol(elf, name, &symbol) ? sections_named(elf, ".rela.dyn", &header) : NULL;
    for (int i = 0; section && gelf_getrela(elf_getdata(section, NULL), i, &entry); i++)
        if (entry.r_info == GELF_R_INFO(0, MACHINE_RELOCATION_THREAD_OFFSET) &&
            target_read(target, module->bias + entry.r_offset, &offset, sizeof offset))
            return offset - entry.r_addend + (int64_t)symbol.st_value;
    return 0;
}
