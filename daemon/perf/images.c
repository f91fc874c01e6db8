#include "daemon/perf/images.h"

#include "daemon/symbols/module_path.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define VDSO "[vdso]"

enum { MOST_OPEN_FILES = 2048, MOST_RULES = 1 << 15 };

struct Images {
    GHashTable *by_identity;
    GPtrArray *all;
    guint open_files;
};

static void free_image(void *data) {
    Image *image = data;
    g_hash_table_unref(image->rules);
    dwarf_cfi_end(image->frames);
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    if (image->fd >= 0)
        close(image->fd);
    g_free(image);
}

Images *images_new(void) {
    elf_version(EV_CURRENT);
    Images *images = g_new(Images, 1);
    *images = (Images){.by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .all = g_ptr_array_new_with_free_func(free_image)};
    return images;
}

void images_free(Images *images) {
    g_hash_table_unref(images->by_identity);
    g_ptr_array_unref(images->all);
    g_free(images);
}

/* Every 64-bit process has the same one as this. Its section headers come last. */
static int copy_vdso(void) {
    const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int fd = vdso ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd >= 0 && write(fd, vdso, vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* The path may have been given to a new file since, or be another mount namespace's. */
static char *find_file(uint32_t pid, const Mapping *mapping, struct stat *file) {
    char *places[] = {
        g_strdup(mapping->path), g_strdup_printf("/proc/%u/root%s", pid, mapping->path),
        g_strdup_printf("/proc/%u/exe", pid),
        g_strdup_printf("/proc/%u/map_files/%lx-%lx", pid, mapping->start, mapping->start + mapping->size)};
    char *found = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (!found && stat(places[i], file) == 0 && S_ISREG(file->st_mode) && file->st_ino == mapping->inode)
            found = g_steal_pointer(&places[i]);
        g_free(places[i]);
    }
    return found;
}

static void read_elf(Image *image) {
    /* Read and not mapped: a file that is overwritten in place would otherwise raise SIGBUS. */
    image->elf = elf_begin(image->fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    struct stat file;
    if (!gelf_getehdr(image->elf, &header) || fstat(image->fd, &file) != 0)
        return;
    image->entry_point = header.e_entry;
    image->frames = dwarf_getcfi_elf(image->elf);
    const void *build_id;
    ssize_t size = dwelf_elf_gnu_build_id(image->elf, &build_id);
    if (size > 0 && (size_t)size <= sizeof image->module.build_id) {
        image->module.build_id_size = (uint32_t)size;
        memcpy(image->module.build_id, build_id, (size_t)size);
    } else {
        image->module.stamp = wire_file_stamp(&file);
    }
}

static Image *add_image(Images *images, const char *path, int fd) {
    Image *image = g_new0(Image, 1);
    image->fd = fd;
    image->rules = g_hash_table_new_full(NULL, NULL, NULL, free);
    g_strlcpy(image->module.path, path, sizeof image->module.path);
    module_path_drop_deletion_note(image->module.path);
    image->is_libc = g_str_has_suffix(image->module.path, "/libc.so.6");
    if (fd >= 0)
        read_elf(image);
    images->open_files += fd >= 0;
    g_ptr_array_add(images->all, image);
    return image;
}

Image *images_open(Images *images, uint32_t pid, const Mapping *mapping) {
    bool is_vdso = g_str_equal(mapping->path, VDSO);
    bool is_anonymous = !mapping->inode || g_str_has_prefix(mapping->path, "/dev/zero");
    if (!is_vdso && is_anonymous)
        return NULL;
    struct stat file;
    g_autofree char *place = is_vdso ? NULL : find_file(pid, mapping, &file);
    WireFileStamp stamp = place ? wire_file_stamp(&file) : (WireFileStamp){0};
    g_autofree char *identity =
        g_strdup_printf("%lu %lu %lu %s", mapping->inode, stamp.size, stamp.modified_ns, mapping->path);
    Image *image = g_hash_table_lookup(images->by_identity, identity);
    if (!image) {
        int fd = place && images->open_files < MOST_OPEN_FILES ? open(place, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
        image = add_image(images, mapping->path, is_vdso ? copy_vdso() : fd);
        g_hash_table_insert(images->by_identity, g_steal_pointer(&identity), image);
    }
    /* Some JIT compilers keep their code in a memfd. */
    return g_str_has_prefix(mapping->path, "/memfd:") && !image->entry_point && !image->frames ? NULL : image;
}

uint64_t image_bias(const Image *image, const Mapping *mapping) {
    GElf_Phdr segment;
    for (int i = 0; image->elf && gelf_getphdr(image->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            segment.p_offset < mapping->file_offset + mapping->size &&
            mapping->file_offset < segment.p_offset + segment.p_filesz)
            return mapping->start - mapping->file_offset + segment.p_offset - segment.p_vaddr;
    return mapping->start - mapping->file_offset;
}

/* Asked first, because libdw reads all the debug sections at once, and samples are lost meanwhile. */
static bool has_debug_frames(Elf *elf) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && g_str_has_suffix(name, "debug_frame"))
            return true;
    }
    return false;
}

static Dwarf_Frame *look_up_rule(Image *image, uint64_t address) {
    Dwarf_Frame *rule;
    if (image->frames && dwarf_cfi_addrframe(image->frames, address, &rule) == 0)
        return rule;
    if (!image->has_tried_dwarf && image->elf && has_debug_frames(image->elf))
        image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    image->has_tried_dwarf = true;
    Dwarf_CFI *debug_frames = dwarf_getcfi(image->dwarf);
    return debug_frames && dwarf_cfi_addrframe(debug_frames, address, &rule) == 0 ? rule : NULL;
}

Dwarf_Frame *image_rule(Image *image, uint64_t address) {
    void *rule;
    if (g_hash_table_lookup_extended(image->rules, GSIZE_TO_POINTER(address), NULL, &rule))
        return rule;
    if (g_hash_table_size(image->rules) >= MOST_RULES)
        g_hash_table_remove_all(image->rules);
    rule = look_up_rule(image, address);
    g_hash_table_insert(image->rules, GSIZE_TO_POINTER(address), rule);
    return rule;
}
