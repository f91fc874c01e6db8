#include "client/shim/heap/allocators.h"

#include "client/shim/core/modules.h"
#include "client/shim/core/next_symbol.h"

#include <string.h>
#include <sys/mman.h>

/* Under these an allocator serves beside the standard one. The first is none. */
static const char *const prefixes[] = {"", "je_", "_rjem_", "tc_", "mi_", "jemalloc_"};

static const struct {
    const char *name;
    WrapperKind kind;
    enum {
        ORDINARY,
        PASSED_ON, /* by glibc and libstdc++, to one of the others */
        PREFIXED,  /* only so: a program may have a function of that name, which takes other arguments */
    } use;
} names[] = {
    {"malloc", WRAP_MALLOC, ORDINARY},
    {"valloc", WRAP_MALLOC, ORDINARY},
    {"pvalloc", WRAP_MALLOC, ORDINARY},
    {"mallocx", WRAP_MALLOC, ORDINARY},
    {"zalloc", WRAP_MALLOC, PREFIXED},
    {"malloc_small", WRAP_MALLOC, PREFIXED},
    {"malloc_aligned", WRAP_MALLOC, PREFIXED},
    {"zalloc_aligned", WRAP_MALLOC, PREFIXED},
    {"malloc_skip_new_handler", WRAP_MALLOC, PREFIXED},
    {"memalign", WRAP_MEMALIGN, ORDINARY},
    {"aligned_alloc", WRAP_MEMALIGN, ORDINARY},
    {"calloc", WRAP_CALLOC, ORDINARY},
    {"posix_memalign", WRAP_POSIX_MEMALIGN, ORDINARY},
    {"realloc", WRAP_REALLOC, ORDINARY},
    {"realloc_aligned", WRAP_REALLOC, PREFIXED},
    {"rallocx", WRAP_REALLOC, ORDINARY},
    {"reallocarray", WRAP_REALLOCARRAY, PASSED_ON},
    {"xallocx", WRAP_XALLOCX, ORDINARY},
    {"free", WRAP_FREE, ORDINARY},
    {"cfree", WRAP_FREE, ORDINARY},
    {"free_sized", WRAP_FREE, ORDINARY},
    {"free_aligned_sized", WRAP_FREE, ORDINARY},
    {"dallocx", WRAP_FREE, ORDINARY},
    {"sdallocx", WRAP_FREE, ORDINARY},
    {"mmap", WRAP_MMAP, ORDINARY},
    {"mmap64", WRAP_MMAP, ORDINARY},
    {"mremap", WRAP_MREMAP, ORDINARY},
    {"munmap", WRAP_MUNMAP, ORDINARY},
    /* Operator new and delete. These go on with the types of their further arguments. */
    {"_Znwm", WRAP_MALLOC, PASSED_ON},
    {"_Znam", WRAP_MALLOC, PASSED_ON},
    {"_ZdlPv", WRAP_FREE, PASSED_ON},
    {"_ZdaPv", WRAP_FREE, PASSED_ON},
};

enum { PREFIXES = sizeof prefixes / sizeof *prefixes, NAMES = sizeof names / sizeof *names, NONE = -1 };

typedef struct {
    const ElfW(Sym) * symbols;
    size_t count;
    const char *texts;
    size_t texts_size;
} SymbolTable;

typedef struct {
    int prefix, name;
} Match;

/* Returns what follows the prefix, or NULL. */
static const char *after(const char *text, const char *prefix) {
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return *prefix ? NULL : text;
}

/* Any other operator new is a placement form, and no allocation. */
static bool ends_standard_operator(const char *rest) {
    static const char *const arguments[] = {"m", "St11align_val_t", "RKSt9nothrow_t"};
    for (size_t i = 0; i < sizeof arguments / sizeof *arguments; i++)
        rest = after(rest, arguments[i]) ?: rest;
    return !*rest;
}

static int find_name(const char *text) {
    if (*text == '_' && (text[1] != 'Z' || (text[2] != 'n' && text[2] != 'd'))) /* most of a C++ program's */
        return NONE;
    for (int i = 0; i < NAMES; i++) {
        const char *rest = after(text, names[i].name);
        if (rest && (!*rest || (*text == '_' && ends_standard_operator(rest))))
            return i;
    }
    return NONE;
}

static Match match(const SymbolTable *table, const ElfW(Sym) * symbol) {
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
        symbol->st_name >= table->texts_size)
        return (Match){.name = NONE};
    const char *text = table->texts + symbol->st_name;
    int prefix = PREFIXES - 1;
    while (!after(text, prefixes[prefix]))
        prefix--;
    int name = find_name(after(text, prefixes[prefix]));
    return (Match){prefix, name != NONE && names[name].use == PREFIXED && !prefix ? NONE : name};
}

/* The full table if there is one, since it has all that the dynamic one has. */
static SymbolTable find_table(const char *file, size_t size, const struct dl_phdr_info *loaded) {
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)file;
    size_t segments_size = loaded->dlpi_phnum * sizeof(ElfW(Phdr));
    SymbolTable table = {0};
    if (size < sizeof *header || header->e_phoff > size || segments_size > size - header->e_phoff ||
        memcmp(file + header->e_phoff, loaded->dlpi_phdr, segments_size) != 0 || header->e_shoff > size ||
        header->e_shnum * sizeof(ElfW(Shdr)) > size - header->e_shoff)
        return table;
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(file + header->e_shoff);
    for (const ElfW(Shdr) *one = sections; one < sections + header->e_shnum; one++) {
        if ((one->sh_type != SHT_SYMTAB && (one->sh_type != SHT_DYNSYM || table.symbols)) ||
            one->sh_link >= header->e_shnum)
            continue;
        const ElfW(Shdr) *texts = &sections[one->sh_link];
        if (one->sh_offset <= size && one->sh_size <= size - one->sh_offset && texts->sh_offset <= size &&
            texts->sh_size - 1 < size - texts->sh_offset && !file[texts->sh_offset + texts->sh_size - 1])
            table = (SymbolTable){(const ElfW(Sym) *)(file + one->sh_offset), one->sh_size / sizeof(ElfW(Sym)),
                                  file + texts->sh_offset, texts->sh_size};
    }
    return table;
}

/* A bit for each prefix under which the module both allocates and frees. One name alone may mean anything. */
static unsigned find_allocators(const SymbolTable *table) {
    unsigned allocating = 0, freeing = 0;
    for (size_t i = 0; i < table->count; i++) {
        Match found = match(table, &table->symbols[i]);
        if (found.name == NONE || names[found.name].use == PASSED_ON)
            continue;
        allocating |= (unsigned)(names[found.name].kind == WRAP_MALLOC) << found.prefix;
        freeing |= (unsigned)(names[found.name].kind == WRAP_FREE) << found.prefix;
    }
    return allocating & freeing;
}

static void add_function(Allocators *all, AllocatorModule *module, AllocatorFunction function) {
    for (size_t i = 0; i < module->count; i++)
        if (module->functions[i].entry == function.entry)
            return;
    if (all->function_count == HEAP_ENTRIES) {
        all->is_incomplete = true;
        return;
    }
    module->functions[module->count++] = function;
    all->function_count++;
}

/* Where an earlier module has taken a standard name, this one's is used only by that one, as its own source. */
static void add_functions(Allocators *all, AllocatorModule *module, const SymbolTable *table) {
    unsigned allocators = find_allocators(table);
    bool is_glibc = symbol_is_in(&module->loaded, "gnu_get_libc_version");
    uint64_t bound_before = all->bound_names;
    for (const ElfW(Sym) *symbol = table->symbols; allocators && symbol < table->symbols + table->count; symbol++) {
        Match found = match(table, symbol);
        if (found.name == NONE)
            continue;
        WrapperKind kind = names[found.name].kind;
        bool is_operator = *names[found.name].name == '_',
             is_standard = !found.prefix && !is_operator && kind < WRAP_MMAP;
        if (!(is_operator || allocators >> found.prefix & 1) || (is_glibc && names[found.name].use == PASSED_ON) ||
            (is_standard && bound_before >> found.name & 1))
            continue;
        if (is_standard && symbol_is_in(&module->loaded, names[found.name].name))
            all->bound_names |= UINT64_C(1) << found.name;
        add_function(
            all, module,
            (AllocatorFunction){(uint8_t *)(module->loaded.dlpi_addr + symbol->st_value), symbol->st_size, kind});
    }
}

static bool exports_allocator(const struct dl_phdr_info *loaded) {
    for (int i = 0; i < PREFIXES; i++) {
        char name[32] = "";
        text_append(name, sizeof name, prefixes[i]);
        text_append(name, sizeof name, "malloc");
        if (symbol_is_in(loaded, name))
            return true;
    }
    return false;
}

static void read_module(Allocators *all, AllocatorModule *module) {
    memset(&all->scratch, 0, sizeof all->scratch);
    module->file = modules_open(code_span(&module->loaded).start, &all->scratch);
    struct stat status = {0};
    system_call(SYS_fstat, module->file, &status);
    const char *file = (char *)system_call(SYS_mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, module->file, 0L);
    SymbolTable table = {0};
    if (file != MAP_FAILED) {
        table = find_table(file, (size_t)status.st_size, &module->loaded);
        add_functions(all, module, &table);
        system_call(SYS_munmap, file, status.st_size);
    }
    all->is_incomplete |= !table.symbols && exports_allocator(&module->loaded);
}

static int visit_module(struct dl_phdr_info *loaded, size_t size, void *data) {
    (void)size;
    Allocators *all = data;
    bool is_executable = all->modules_seen++ == 0;
    if (!is_executable && !exports_allocator(loaded))
        return 0;
    if (all->module_count == MOST_ALLOCATOR_MODULES)
        return all->is_incomplete = true;
    AllocatorModule *module = &all->modules[all->module_count];
    *module = (AllocatorModule){
        .loaded = *loaded, .is_executable = is_executable, .functions = all->functions + all->function_count};
    read_module(all, module);
    if (module->count)
        all->module_count++;
    else
        system_close(module->file);
    return 0;
}

void allocators_find(Allocators *zeroed) { dl_iterate_phdr(visit_module, zeroed); }

void allocators_close(const Allocators *allocators) {
    for (size_t i = 0; i < allocators->module_count; i++)
        system_close(allocators->modules[i].file);
}
