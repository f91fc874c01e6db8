#include "daemon/symbols/zstd_sections.h"

#include "daemon/symbols/sections.h"

#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, from glibc 2.37 */
#define LARGEST_SECTION (UINT64_C(4) << 30)

static bool is_zstd(Elf_Scn *section, const GElf_Shdr *header, GElf_Chdr *compression) {
    return header->sh_flags & SHF_COMPRESSED && gelf_getchdr(section, compression) &&
           compression->ch_type == COMPRESSED_WITH_ZSTD;
}

bool zstd_sections_remain(Elf *elf) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = sections_next(elf, ".debug_", section, &header));)
        if (is_zstd(section, &header, &(GElf_Chdr){0}))
            return true;
    return false;
}

static void *expand(Elf *elf, Elf_Scn *section, GElf_Shdr *header) {
    GElf_Chdr compression;
    if (!is_zstd(section, header, &compression) || compression.ch_size > LARGEST_SECTION)
        return NULL;
    Bytes packed = bytes_from(section_bytes(section), gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT));
    g_autofree void *plain = g_try_malloc(compression.ch_size);
    if (!plain || ZSTD_decompress(plain, compression.ch_size, packed.data, packed.size) != compression.ch_size)
        return NULL;
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    if (!gelf_update_shdr(section, header))
        return NULL;
    Elf_Data *data = elf_getdata(section, NULL);
    data->d_buf = plain;
    data->d_size = compression.ch_size;
    data->d_type = ELF_T_BYTE;
    return g_steal_pointer(&plain);
}

GPtrArray *zstd_sections_expand(Elf *elf) {
    GPtrArray *memory = g_ptr_array_new_with_free_func(g_free);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = sections_next(elf, ".debug_", section, &header));) {
        void *plain = expand(elf, section, &header);
        if (plain)
            g_ptr_array_add(memory, plain);
    }
    return memory;
}
