#include "daemon/symbols/debug_file.h"

#include "daemon/symbols/zstd_sections.h"

#include <fcntl.h>
#include <unistd.h>

DebugFile *debug_file_open(const char *path) {
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return NULL;
    DebugFile *file = g_new(DebugFile, 1);
    file->fd = fd;
    file->elf = elf_begin(fd, ELF_C_READ, NULL);
    file->expanded = zstd_sections_expand(file->elf);
    return file;
}

void debug_file_free(DebugFile *file) {
    if (!file)
        return;
    elf_end(file->elf);
    g_ptr_array_unref(file->expanded);
    if (file->fd >= 0)
        close(file->fd);
    g_free(file);
}

Bytes debug_section(Elf *elf, const char *name) {
    GElf_Shdr header;
    Elf_Scn *section = sections_named(elf, name, &header);
    if (!section) { /* the older way to mark it as compressed */
        g_autofree char *marked = g_strconcat(".z", name + 1, NULL);
        if ((section = sections_named(elf, marked, &header)))
            elf_compress_gnu(section, 0, 0); /* which fails if it has been expanded already */
    }
    if (section && header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
        return (Bytes){0};
    return section_bytes(section);
}
