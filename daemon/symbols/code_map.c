#include "daemon/symbols/code_map.h"

#include "daemon/symbols/sections.h"
#include "schema/arch/machine.h"

bool code_map_is_linkage_table(Elf *elf, uint64_t address) {
    static const char *const prefixes[] = {".plt", ".iplt"};
    GElf_Shdr header;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        for (Elf_Scn *section = NULL; (section = sections_next(elf, prefixes[i], section, &header));)
            if (address - header.sh_addr < header.sh_size)
                return true;
    return false;
}

const uint8_t *code_map_bytes(Elf *elf, uint64_t address, size_t *size) {
    GElf_Shdr header;
    Elf_Scn *section = sections_around(elf, address, &header);
    Bytes bytes = section ? bytes_from(section_bytes(section), address - header.sh_addr) : (Bytes){0};
    *size = bytes.size;
    return bytes.data;
}

GHashTable *code_map_imports(Elf *elf) {
    GHashTable *imports = g_hash_table_new(NULL, NULL);
    GElf_Shdr header, symbols_header;
    for (Elf_Scn *section = NULL; (section = sections_next(elf, ".rela", section, &header));) {
        Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
        GElf_Rela entry;
        GElf_Sym symbol;
        for (int i = 0; gelf_getshdr(symbols, &symbols_header) && gelf_getrela(elf_getdata(section, NULL), i, &entry);
             i++)
            if ((GELF_R_TYPE(entry.r_info) == MACHINE_RELOCATION_JUMP_SLOT ||
                 GELF_R_TYPE(entry.r_info) == MACHINE_RELOCATION_GLOBAL) &&
                gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry.r_info), &symbol))
                g_hash_table_insert(imports, GSIZE_TO_POINTER(entry.r_offset),
                                    elf_strptr(elf, symbols_header.sh_link, symbol.st_name));
    }
    return imports;
}
