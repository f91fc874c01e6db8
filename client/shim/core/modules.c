#include "client/shim/core/modules.h"

#include "client/shim/core/handover.h"
#include "client/shim/core/memory.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

typedef struct {
    const uint8_t *bytes;
    uint32_t size;
} BuildId;

/* What the loader says is at an address now. */
typedef struct {
    uintptr_t bias;
    const char *name; /* empty for the executable */
    const ElfW(Phdr) * segments;
    size_t segment_count;
    BuildId build_id;
} Loaded;

/* The loader reuses addresses and link_maps, so a module is known by its name and build, wherever it is loaded. */
typedef struct Module {
    struct Module *previous;
    WireBlock block;
    uint64_t fingerprint;
    atomic_flag file_sent;
} Module;

static size_t note_padded(size_t size) { return (size + 3) & ~(size_t)3; }

static BuildId find_build_id(const Loaded *loaded) {
    for (const ElfW(Phdr) *segment = loaded->segments; segment < loaded->segments + loaded->segment_count; segment++) {
        uintptr_t at = loaded->bias + segment->p_vaddr, end = at + segment->p_filesz;
        while (segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
            uintptr_t description = at + sizeof *note + note_padded(note->n_namesz);
            at = description + note_padded(note->n_descsz);
            if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
                note->n_descsz <= sizeof((WireModule *)0)->build_id)
                return (BuildId){(const uint8_t *)description, note->n_descsz};
        }
    }
    return (BuildId){0};
}

static bool find_loaded(uintptr_t address, Loaded *loaded) {
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *loaded = (Loaded){.bias = found.dlfo_link_map->l_addr, .name = found.dlfo_link_map->l_name};
    const ElfW(Ehdr) *elf = found.dlfo_map_start;
    if (!*loaded->name) { /* the executable's segments need not be contiguous */
        loaded->segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
        loaded->segment_count = getauxval(AT_PHNUM);
    } else if (memcmp(elf->e_ident, ELFMAG, SELFMAG) == 0 &&
               elf->e_phoff + elf->e_phnum * sizeof(ElfW(Phdr)) <= PAGE_BYTES) {
        loaded->segments = (const ElfW(Phdr) *)((const char *)elf + elf->e_phoff);
        loaded->segment_count = elf->e_phnum;
    }
    loaded->build_id = find_build_id(loaded);
    return true;
}

static const char *path_to_open(const Loaded *loaded) { return *loaded->name ? loaded->name : "/proc/self/exe"; }

static WireFileStamp stamp_of(const Loaded *loaded) {
    struct stat status = {0};
    if (loaded->build_id.size || system_call(SYS_stat, path_to_open(loaded), &status) != 0)
        return (WireFileStamp){0};
    return wire_file_stamp(&status);
}

static uint64_t fingerprint_of(const Loaded *loaded) {
    uint64_t hash = hash_bytes(1, loaded->name, strlen(loaded->name));
    if (loaded->build_id.size || !*loaded->name)
        return hash_bytes(hash, loaded->build_id.bytes, loaded->build_id.size);
    WireFileStamp stamp = stamp_of(loaded);
    return hash_bytes(hash, &stamp, sizeof stamp);
}

/* The loader's name may be relative to a directory that the program has left; the kernel's is absolute. */
static void find_path(const Loaded *loaded, char *path, size_t size) {
    const ElfW(Phdr) *first = loaded->segments, *end = first + loaded->segment_count;
    while (first < end && first->p_type != PT_LOAD)
        first++;
    if (*loaded->name != '/' && first < end) {
        uintptr_t start = loaded->bias + first->p_vaddr, page_mask = ~(uintptr_t)(PAGE_BYTES - 1);
        char link[64] = "/proc/self/map_files/";
        text_append_number(link, sizeof link, start & page_mask, 16);
        text_append(link, sizeof link, "-");
        text_append_number(link, sizeof link, (start + first->p_filesz + PAGE_BYTES - 1) & page_mask, 16);
        if (system_read_link(link, path, size))
            return;
    }
    if (*loaded->name || !system_read_link("/proc/self/exe", path, size))
        text_append(path, size, *loaded->name ? loaded->name : (const char *)getauxval(AT_EXECFN));
}

static void describe(const Loaded *loaded, WireModule *wire) {
    wire->build_id_size = loaded->build_id.size;
    if (loaded->build_id.size)
        memcpy(wire->build_id, loaded->build_id.bytes, loaded->build_id.size);
    wire->stamp = stamp_of(loaded);
    find_path(loaded, wire->path, sizeof wire->path);
}

static int open_file(const Loaded *loaded, const WireModule *wire) {
    int fd = system_open(wire->path);
    return fd >= 0 ? fd : system_open(path_to_open(loaded));
}

int modules_open(uintptr_t address, WireModule *module) {
    Loaded loaded;
    if (!find_loaded(address, &loaded))
        return -1;
    describe(&loaded, module);
    return open_file(&loaded, module);
}

/* Two threads may publish one module at once. profd merges them by build ID. */
static Module *publish(Region *region, const Loaded *loaded, uint64_t fingerprint) {
    WireBlock block = region_add_block(region);
    Module *module = block ? memory_map(sizeof *module) : NULL;
    if (!module)
        return NULL;
    describe(loaded, region_block(region, block));
    module->block = block;
    module->fingerprint = fingerprint;
    module->previous = region->newest_module;
    while (!atomic_compare_exchange_weak(&region->newest_module, &module->previous, module)) {
    }
    return module;
}

static Module *find_published(Region *region, uint64_t fingerprint) {
    Module *module = region->newest_module;
    while (module && module->fingerprint != fingerprint)
        module = module->previous;
    return module;
}

static void send_file(Region *region, const Module *module, const Loaded *loaded) {
    int fd = open_file(loaded, region_block(region, module->block));
    handover_module_file(region, module->block, fd);
    system_close(fd);
}

bool modules_locate(Region *region, uintptr_t address, bool needs_names, WireAddress *located) {
    Loaded loaded;
    if (!find_loaded(address, &loaded)) {
        *located = wire_address(0, address);
        return true;
    }
    uint64_t fingerprint = fingerprint_of(&loaded);
    Module *module = find_published(region, fingerprint);
    if (!module && !(module = publish(region, &loaded, fingerprint)))
        return false;
    if (needs_names && !atomic_flag_test_and_set(&module->file_sent))
        send_file(region, module, &loaded);
    *located = wire_address(module->block, address - loaded.bias);
    return true;
}

bool modules_has_published(Region *region, uintptr_t address) {
    Loaded loaded;
    if (!find_loaded(address, &loaded))
        return false;
    /* Without a build ID the fingerprint is the file's, which may have been replaced since. */
    return !loaded.build_id.size || find_published(region, fingerprint_of(&loaded));
}

void modules_free(Region *region) {
    for (Module *module = region->newest_module, *previous; module; module = previous) {
        previous = module->previous;
        memory_unmap(module, sizeof *module);
    }
}
