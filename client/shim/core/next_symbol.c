#include "client/shim/core/next_symbol.h"

#include "client/shim/core/system.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum { HIDDEN_VERSION = 0x8000 };

#pragma weak _DYNAMIC /* a static program has none */

typedef struct {
    const ElfW(Dyn) * dynamic;
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Half) * versions;
    const uint32_t *gnu_hash, *elf_hash;
} Exports;

typedef struct {
    const char *name;
    uintptr_t address; /* for symbol_beside() */
    bool has_passed_shim;
    void *found;
} Search;

static Exports exports_of(const struct dl_phdr_info *module) {
    Exports exports = {0};
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            exports.dynamic = (const ElfW(Dyn) *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    for (const ElfW(Dyn) *entry = exports.dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        uintptr_t address = entry->d_un.d_ptr; /* the loader relocates these only where it may write */
        const void *table = (const void *)(address < module->dlpi_addr ? module->dlpi_addr + address : address);
        if (entry->d_tag == DT_SYMTAB)
            exports.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            exports.names = table;
        else if (entry->d_tag == DT_VERSYM)
            exports.versions = table;
        else if (entry->d_tag == DT_GNU_HASH)
            exports.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            exports.elf_hash = table;
    }
    return exports;
}

static bool defines(const Exports *exports, uint32_t index, const char *name) {
    const ElfW(Sym) *symbol = &exports->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
           !(exports->versions && (exports->versions[index] & HIDDEN_VERSION)) &&
           strcmp(exports->names + symbol->st_name, name) == 0;
}

/* These two return the symbol's index, or 0. */
static uint32_t find_by_gnu_hash(const Exports *exports, const char *name) {
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    uint32_t bucket_count = exports->gnu_hash[0], first_hashed = exports->gnu_hash[1];
    const uint32_t *buckets = exports->gnu_hash + 4 + exports->gnu_hash[2] * (sizeof(ElfW(Addr)) / sizeof *buckets);
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t link = buckets[bucket_count + index - first_hashed];
        if ((link | 1) == (hash | 1) && defines(exports, index, name))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

static uint32_t find_among_all(const Exports *exports, const char *name) {
    for (uint32_t index = 1; exports->elf_hash && index < exports->elf_hash[1]; index++)
        if (defines(exports, index, name))
            return index;
    return 0;
}

static void *find_in(const struct dl_phdr_info *module, const Exports *exports, const char *name) {
    uint32_t index = (exports->gnu_hash ? find_by_gnu_hash : find_among_all)(exports, name);
    return index ? (void *)(module->dlpi_addr + exports->symbols[index].st_value) : NULL;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    Search *search = data;
    Exports exports = exports_of(module);
    if (!exports.symbols || !exports.names)
        return 0;
    if (exports.dynamic == _DYNAMIC) {
        search->has_passed_shim = true;
        return 0;
    }
    void *found = find_in(module, &exports, search->name);
    if (found)
        search->found = found;
    return found && search->has_passed_shim;
}

bool symbol_is_in(const struct dl_phdr_info *module, const char *name) {
    Exports exports = exports_of(module);
    exports.versions = NULL;
    return exports.symbols && exports.names && find_in(module, &exports, name);
}

static int search_if_holder(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    Search *search = data;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && search->address - module->dlpi_addr - part->p_vaddr < part->p_memsz) {
            Exports exports = exports_of(module);
            search->found = exports.symbols && exports.names ? find_in(module, &exports, search->name) : NULL;
            return 1;
        }
    return 0;
}

void *symbol_beside(uintptr_t address, const char *name) {
    Search search = {.name = name, .address = address};
    UNCOUNTED(dl_iterate_phdr(search_if_holder, &search));
    return search.found;
}

void *symbol_after_shim(const char *name) {
    Search search = {.name = name};
    bool is_after;
    UNCOUNTED(is_after = dl_iterate_phdr(search_module, &search));
    return is_after ? search.found : NULL;
}

void *next_symbol(const char *name) {
    Search search = {.name = name};
    UNCOUNTED(dl_iterate_phdr(search_module, &search));
    return search.found;
}
