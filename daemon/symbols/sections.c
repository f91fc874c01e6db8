#include "daemon/symbols/sections.h"

static const char *name_of(Elf *elf, const GElf_Shdr *header) {
    size_t names;
    const char *name = elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

Elf_Scn *sections_next(Elf *elf, const char *prefix, Elf_Scn *after, GElf_Shdr *header) {
    while ((after = elf_nextscn(elf, after)))
        if (gelf_getshdr(after, header) && strncmp(name_of(elf, header), prefix, strlen(prefix)) == 0)
            break;
    return after;
}

Elf_Scn *sections_named(Elf *elf, const char *name, GElf_Shdr *header) {
    Elf_Scn *section = NULL;
    while ((section = sections_next(elf, name, section, header)))
        if (strcmp(name_of(elf, header), name) == 0)
            break;
    return section;
}

Elf_Scn *sections_around(Elf *elf, uint64_t address, GElf_Shdr *header) {
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(elf, section)))
        if (gelf_getshdr(section, header) && header->sh_flags & SHF_ALLOC && header->sh_type != SHT_NOBITS &&
            address - header->sh_addr < header->sh_size)
            break;
    return section;
}

Bytes section_bytes(Elf_Scn *section) {
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    return data && data->d_buf ? (Bytes){data->d_buf, data->d_size} : (Bytes){0};
}
