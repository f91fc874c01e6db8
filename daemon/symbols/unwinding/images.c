#include "daemon/symbols/unwinding/images.h"

#include "daemon/symbols/module_path.h"
#include "daemon/symbols/symbols.h"
#include "daemon/symbols/unwinding/vdso.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A command that is run again and again finds its files still open. A deleted one keeps its disk space meanwhile. */
#define UNUSED_KEPT_NS UINT64_C(10000000000)
#define RULES_KEPT_NS UINT64_C(60000000000)
enum { MOST_UNUSED = 128 };

struct Images {
    GHashTable *by_identity; /* with a reference to each */
    uint64_t rules_expire_ns;
};

bool mapping_parse(const char *line, Mapping *mapping, char permissions[5]) {
    uint64_t end;
    int path_start = 0;
    if (sscanf(line, "%lx-%lx %4s %lx %*s %lu %n", &mapping->start, &end, permissions, &mapping->file_offset,
               &mapping->inode, &path_start) != 5)
        return false;
    mapping->size = end - mapping->start;
    mapping->path = line + path_start;
    return end > mapping->start;
}

void image_ref(const Image *image) {
    if (image)
        g_atomic_int_inc(&((Image *)image)->more_references);
}

void image_unref(const Image *shared) {
    Image *image = (Image *)shared;
    if (!image || g_atomic_int_add(&image->more_references, -1) > 0)
        return;
    frame_rules_free(image->rules);
    g_free(image->plan);
    elf_end(image->elf);
    if (image->fd >= 0)
        close(image->fd);
    g_free(image);
}

Images *images_new(void) {
    elf_version(EV_CURRENT);
    Images *images = g_new(Images, 1);
    *images =
        (Images){.by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)image_unref)};
    return images;
}

void images_free(Images *images) {
    g_hash_table_unref(images->by_identity);
    g_free(images);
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
    if (!gelf_getehdr(image->elf, &header))
        return;
    image->is_32_bit = header.e_ident[EI_CLASS] == ELFCLASS32;
    image->rules = frame_rules_new(image->elf, image->fd);
    symbols_identify(image->elf, image->fd, &image->module);
}

/* Only as much of it as wire_plan_place() needs. */
static WirePlan *read_plan(int fd) {
    WirePlan header;
    struct stat file;
    if (pread(fd, &header, sizeof header, 0) != sizeof header || header.magic != WIRE_PLAN_MAGIC ||
        fstat(fd, &file) != 0 || header.places.count > file.st_size / sizeof(WirePlace))
        return NULL;
    size_t size = header.places.count * sizeof(WirePlace);
    g_autofree WirePlan *plan = g_malloc(sizeof header + size);
    *plan = header;
    plan->places.offset = sizeof header;
    return pread(fd, plan + 1, size, header.places.offset) == (ssize_t)size ? g_steal_pointer(&plan) : NULL;
}

/* musl's library is its loader too, and goes by either name. */

/* It takes the place of any other with that identity. */
static Image *add_image(Images *images, const char *identity, const char *path, int fd) {
    static _Atomic uint64_t last_serial;
    Image *image = g_new0(Image, 1);
    image->serial = ++last_serial;
    image->fd = fd;
    g_strlcpy(image->module.path, path, sizeof image->module.path);
    module_path_drop_deletion_note(image->module.path);
    if (fd >= 0 && g_str_has_suffix(image->module.path, WIRE_PLAN_SUFFIX))
        image->plan = read_plan(fd);
    if (fd >= 0 && !image->plan)
        read_elf(image);
    g_hash_table_insert(images->by_identity, g_strdup(identity), image);
    return image;
}

/* There is one of each width. If it could not be copied from one process, the next is tried. */
static Image *open_vdso(Images *images, uint32_t pid, const Mapping *mapping) {
    const char *identity = vdso_is_32_bit(mapping) ? "32" VDSO_NAME : VDSO_NAME;
    Image *image = g_hash_table_lookup(images->by_identity, identity);
    int fd = !image || image->fd < 0 ? vdso_copy(pid, mapping) : -1;
    if (!image || fd >= 0) {
        image = add_image(images, identity, VDSO_NAME, fd);
        image->is_vdso = true;
        image->is_32_bit = vdso_is_32_bit(mapping);
    }
    return image;
}

Image *images_open(Images *images, uint32_t pid, const Mapping *mapping) {
    if (g_str_equal(mapping->path, VDSO_NAME))
        return open_vdso(images, pid, mapping);
    if (!mapping->inode || g_str_has_prefix(mapping->path, "/dev/zero"))
        return NULL;
    struct stat file;
    g_autofree char *place = find_file(pid, mapping, &file);
    WireFileStamp stamp = place ? wire_file_stamp(&file) : (WireFileStamp){0};
    g_autofree char *identity =
        g_strdup_printf("%lu %lu %lu %s", mapping->inode, stamp.size, stamp.modified_ns, mapping->path);
    Image *image = g_hash_table_lookup(images->by_identity, identity);
    /* One that could not be opened is tried again, since descriptors may have fallen free. */
    int fd = place && (!image || image->fd < 0) ? open(place, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (!image || fd >= 0)
        image = add_image(images, identity, mapping->path, fd);
    image->used_at_ns = 0;
    /* Some JIT compilers keep their code in a memfd. */
    return g_str_has_prefix(mapping->path, "/memfd:") && !image->rules ? NULL : image;
}

static int latest_first(const void *one, const void *other) {
    uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a < b) - (a > b);
}

static bool is_unused(Image *image) { return g_atomic_int_get(&image->more_references) == 0; }

static gboolean has_expired(void *identity, void *image, void *limit_ns) {
    (void)identity;
    return is_unused(image) && ((Image *)image)->used_at_ns <= *(uint64_t *)limit_ns;
}

void images_expire(Images *images, uint64_t now_ns) {
    bool rules_expire = now_ns >= images->rules_expire_ns;
    if (rules_expire)
        images->rules_expire_ns = now_ns + RULES_KEPT_NS;
    g_autoptr(GArray) unused_since = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    GHashTableIter all;
    g_hash_table_iter_init(&all, images->by_identity);
    for (Image *image; g_hash_table_iter_next(&all, NULL, (void **)&image);) {
        if (!is_unused(image) || !image->used_at_ns)
            image->used_at_ns = now_ns;
        if (is_unused(image))
            g_array_append_val(unused_since, image->used_at_ns);
        if (rules_expire && image->rules)
            frame_rules_forget(image->rules);
    }
    uint64_t limit_ns = now_ns - MIN(now_ns, UNUSED_KEPT_NS);
    g_array_sort(unused_since, latest_first);
    if (unused_since->len > MOST_UNUSED)
        limit_ns = MAX(limit_ns, g_array_index(unused_since, uint64_t, MOST_UNUSED));
    if (unused_since->len)
        g_hash_table_foreach_remove(images->by_identity, has_expired, &limit_ns);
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
