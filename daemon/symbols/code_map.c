#include "daemon/symbols/code_map.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

/* .eh_frame_hdr as all linkers write it. libdw uses it, but does not tell where a function starts. */
typedef struct {
    uint8_t version, pointer_encoding, count_encoding, row_encoding;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t code, entry;
    } rows[];
} Index;

static Elf_Scn *find_section(Elf *elf, const char *prefix, Elf_Scn *after, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    while ((after = elf_nextscn(elf, after))) {
        const char *name = gelf_getshdr(after, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (name && strncmp(name, prefix, strlen(prefix)) == 0)
            break;
    }
    return after;
}

/* An entry of .eh_frame begins with its length, its common entry, its function's start and that function's size. */
static uint32_t function_size(Elf *elf, uint64_t entry) {
    uint32_t words[4] = {0};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = find_section(elf, ".eh_frame", section, &header));) {
        const Elf_Data *data = entry - header.sh_addr < header.sh_size ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf && entry - header.sh_addr + sizeof words <= data->d_size)
            memcpy(words, (const char *)data->d_buf + (entry - header.sh_addr), sizeof words);
    }
    return words[3];
}

uint64_t code_map_function_start(Elf *elf, uint64_t address) {
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, ".eh_frame_hdr", NULL, &header);
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    const Index *index = data && data->d_size >= sizeof *index ? data->d_buf : NULL;
    if (!index || index->count_encoding != DW_EH_PE_udata4 ||
        index->row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        index->count > (data->d_size - sizeof *index) / sizeof *index->rows)
        return 0;
    uint32_t low = 0, high = index->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (header.sh_addr + index->rows[middle].code <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return 0;
    uint64_t start = header.sh_addr + index->rows[low - 1].code;
    return address - start < function_size(elf, header.sh_addr + index->rows[low - 1].entry) ? start : 0;
}

bool code_map_is_linkage_table(Elf *elf, uint64_t address) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = find_section(elf, ".plt", section, &header));)
        if (address - header.sh_addr < header.sh_size)
            return true;
    return false;
}

const uint8_t *code_map_bytes(Elf *elf, uint64_t address, size_t *size) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = find_section(elf, "", section, &header));) {
        uint64_t offset = address - header.sh_addr;
        const Elf_Data *data =
            header.sh_flags & SHF_ALLOC && offset < header.sh_size ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf && offset < data->d_size) {
            *size = data->d_size - offset;
            return (const uint8_t *)data->d_buf + offset;
        }
    }
    return NULL;
}

GHashTable *code_map_imports(Elf *elf) {
    GHashTable *imports = g_hash_table_new(NULL, NULL);
    GElf_Shdr header, symbols_header;
    for (Elf_Scn *section = NULL; (section = find_section(elf, ".rela", section, &header));) {
        Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
        GElf_Rela entry;
        GElf_Sym symbol;
        for (int i = 0; gelf_getshdr(symbols, &symbols_header) && gelf_getrela(elf_getdata(section, NULL), i, &entry);
             i++)
            if ((GELF_R_TYPE(entry.r_info) == R_X86_64_JUMP_SLOT || GELF_R_TYPE(entry.r_info) == R_X86_64_GLOB_DAT) &&
                gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry.r_info), &symbol))
                g_hash_table_insert(imports, GSIZE_TO_POINTER(entry.r_offset),
                                    elf_strptr(elf, symbols_header.sh_link, symbol.st_name));
    }
    return imports;
}
