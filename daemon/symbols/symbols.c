#include "daemon/symbols/symbols.h"

#include "daemon/symbols/landing.h"
#include "daemon/symbols/scopes.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From the C++ ABI, whose header is not C. */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

typedef struct {
    uint64_t address, size;
    const char *name;
    bool is_import, is_local;
} Symbol;

struct Symbols {
    int fd;
    char *path;
    Elf *elf; /* until libdwfl takes it */
    Dwfl *dwfl;
    GArray *table; /* of Symbol, by address */
    Scopes *scopes;
    Dwarf_Addr dwarf_shift; /* from the ELF file's addresses to the debug file's */
    GStringChunk *files;
};

static int supply_elf(Dwfl_Module *module, void **owner, const char *name, Dwarf_Addr base, char **path, Elf **elf) {
    (void)module, (void)name, (void)base;
    Symbols *symbols = *owner;
    *path = strdup(symbols->path);
    *elf = g_steal_pointer(&symbols->elf);
    return -1;
}

static bool is_wanted(Dwfl_Module *module, int fd, const WireModule *wanted) {
    const unsigned char *build_id;
    GElf_Addr address;
    struct stat file;
    if (wanted->build_id_size)
        return dwfl_module_build_id(module, &build_id, &address) == (int)wanted->build_id_size &&
               memcmp(build_id, wanted->build_id, wanted->build_id_size) == 0;
    return fstat(fd, &file) == 0 && file.st_ino == wanted->stamp.inode &&
           (uint64_t)file.st_size == wanted->stamp.size &&
           (uint64_t)file.st_mtim.tv_sec * 1000000000 + (uint64_t)file.st_mtim.tv_nsec == wanted->stamp.modified_ns;
}

static int by_address_global_first(const void *one, const void *other) {
    const Symbol *a = one, *b = other;
    return a->address != b->address ? (a->address > b->address) - (a->address < b->address) : a->is_local - b->is_local;
}

/* libdwfl's own look-up reads the whole table for each address. */
static void read_table(Symbols *symbols, Dwfl_Module *module, GElf_Addr bias) {
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL, NULL);
        if (!name || !*name || GELF_ST_TYPE(entry.st_info) != STT_FUNC || !entry.st_value)
            continue;
        bool is_import = entry.st_shndx == SHN_UNDEF;
        Symbol symbol = {.address = is_import ? entry.st_value : address - bias,
                         .size = entry.st_size,
                         .name = name,
                         .is_import = is_import,
                         .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL};
        if (strchr(name, '@')) /* a version */
            symbol.name = g_string_chunk_insert_len(symbols->files, name, strchr(name, '@') - name);
        g_array_append_val(symbols->table, symbol);
    }
    g_array_sort(symbols->table, by_address_global_first);
}

static bool load(Symbols *symbols, const WireModule *wanted) {
    static const Dwfl_Callbacks callbacks = {.find_elf = supply_elf, .find_debuginfo = dwfl_standard_find_debuginfo};
    symbols->dwfl = dwfl_begin(&callbacks);
    /* Read and not mapped: a file that is overwritten in place would otherwise raise SIGBUS. */
    symbols->elf = elf_begin(symbols->fd, ELF_C_READ, NULL);
    Dwfl_Module *module = symbols->elf ? dwfl_report_module(symbols->dwfl, symbols->path, 0, INT64_MAX) : NULL;
    if (!module)
        return false;
    dwfl_report_end(symbols->dwfl, NULL, NULL);
    void **owner;
    dwfl_module_info(module, &owner, NULL, NULL, NULL, NULL, NULL, NULL);
    *owner = symbols;
    GElf_Addr bias, dwarf_bias = 0;
    if (!dwfl_module_getelf(module, &bias) || !is_wanted(module, symbols->fd, wanted))
        return false;
    read_table(symbols, module, bias);
    symbols->scopes = scopes_new(dwfl_module_getdwarf(module, &dwarf_bias));
    symbols->dwarf_shift = bias - dwarf_bias;
    return true;
}

Symbols *symbols_open(int fd, const char *path, const WireModule *wanted) {
    Symbols *symbols = g_new(Symbols, 1);
    *symbols = (Symbols){.fd = fd,
                         .path = g_strdup(path),
                         .table = g_array_new(FALSE, FALSE, sizeof(Symbol)),
                         .files = g_string_chunk_new(4096)};
    if (load(symbols, wanted))
        return symbols;
    symbols_free(symbols);
    return NULL;
}

void symbols_free(Symbols *symbols) {
    if (!symbols)
        return;
    scopes_free(symbols->scopes);
    dwfl_end(symbols->dwfl);
    elf_end(symbols->elf);
    close(symbols->fd);
    g_array_unref(symbols->table);
    g_string_chunk_free(symbols->files);
    g_free(symbols->path);
    g_free(symbols);
}

static guint first_at_or_above(const GArray *table, uint64_t address) {
    guint low = 0, high = table->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(table, Symbol, middle).address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const Symbol *symbol_at(const Symbols *symbols, uint64_t address) {
    guint index = first_at_or_above(symbols->table, address);
    const Symbol *symbol = index < symbols->table->len ? &g_array_index(symbols->table, Symbol, index) : NULL;
    return symbol && symbol->address == address ? symbol : NULL;
}

const char *symbols_import_at(const Symbols *symbols, uint64_t address) {
    const Symbol *symbol = symbol_at(symbols, address);
    return symbol && symbol->is_import ? symbol->name : NULL;
}

bool symbols_find_export(const Symbols *symbols, const char *name, uint64_t inside, uint64_t *address) {
    for (guint index = first_at_or_above(symbols->table, inside); index > 0; index--) {
        const Symbol *symbol = &g_array_index(symbols->table, Symbol, index - 1);
        if (inside - symbol->address > symbol->size)
            break;
        *address = symbol->address;
        if (g_str_equal(symbol->name, name))
            return true;
    }
    return false;
}

static SourceLine source_line(Symbols *symbols, Dwarf_Die *unit, const char *file, int line) {
    if (!file || line <= 0)
        return (SourceLine){0};
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
    g_autofree char *path =
        folder && g_path_is_absolute(folder) ? g_canonicalize_filename(file, folder) : g_strdup(file);
    return (SourceLine){g_string_chunk_insert_const(symbols->files, path), line};
}

/* Not dwarf_decl_file(), which before elfutils 0.189 rejects DWARF 5's file number 0. */
static SourceLine line_of_attributes(Symbols *symbols, Dwarf_Die *die, unsigned file_name, unsigned line_name) {
    Dwarf_Attribute attribute;
    Dwarf_Word line, file;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, line_name, &attribute), &line) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &file) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return (SourceLine){0};
    return source_line(symbols, &unit, dwarf_filesrc(files, file, NULL, NULL), (int)MIN(line, INT32_MAX));
}

static char *demangle(const char *name) {
    if (!g_str_has_prefix(name, "_Z"))
        return NULL;
    g_autofree char *without_clone = g_strndup(name, strcspn(name, "."));
    int status;
    return __cxa_demangle(without_clone, NULL, NULL, &status);
}

char *symbols_function_at(Symbols *symbols, uint64_t address, SourceLine *defined_at) {
    const Symbol *symbol = symbol_at(symbols, address);
    Nesting nesting;
    const char *source_name = NULL;
    *defined_at = (SourceLine){0};
    if (scopes_find_nesting(symbols->scopes, address + symbols->dwarf_shift, &nesting)) {
        *defined_at = line_of_attributes(symbols, &nesting.host, DW_AT_decl_file, DW_AT_decl_line);
        source_name = dwarf_diename(&nesting.host);
    }
    /* Only the mangled name tells C++ overloads apart. Elsewhere the source's name is plainer: solve, not solve_. */
    char *name = symbol ? demangle(symbol->name) : NULL;
    return name ? name : g_strdup(source_name ? source_name : symbol ? symbol->name : NULL);
}

SourceLine symbols_call_line(Symbols *symbols, uint64_t return_address) {
    Dwarf_Addr address = return_address - 1 + symbols->dwarf_shift;
    Dwarf_Die unit;
    Dwarf_Line *row = scopes_find_unit(symbols->scopes, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    int line;
    return row && dwarf_lineno(row, &line) == 0 ? source_line(symbols, &unit, dwarf_linesrc(row, NULL, NULL), line)
                                                : (SourceLine){0};
}

static bool nesting_before(Symbols *symbols, uint64_t return_address, Nesting *nesting) {
    return scopes_find_nesting(symbols->scopes, return_address - 1 + symbols->dwarf_shift, nesting);
}

bool symbols_inlined_call_line(Symbols *symbols, uint64_t return_address, SourceLine *line) {
    Nesting nesting;
    if (!nesting_before(symbols, return_address, &nesting) || nesting.innermost.addr == nesting.host.addr)
        return false;
    *line = line_of_attributes(symbols, &nesting.innermost, DW_AT_call_file, DW_AT_call_line);
    return true;
}

static CodeOwner owner_of(Dwarf_Die *function, Dwarf_Die *host) {
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    bool is_copy = dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin);
    return (CodeOwner){.function = is_copy ? origin.addr : function->addr,
                       .host = host->addr,
                       .name = dwarf_diename(function),
                       .is_inlined = function->addr != host->addr};
}

CodeOwner symbols_owner(Symbols *symbols, uint64_t return_address) {
    Nesting nesting;
    return nesting_before(symbols, return_address, &nesting) ? owner_of(&nesting.innermost, &nesting.host)
                                                             : (CodeOwner){0};
}

CodeOwner symbols_owner_of_inlined_call(Symbols *symbols, uint64_t return_address) {
    Nesting nesting;
    return nesting_before(symbols, return_address, &nesting) ? owner_of(&nesting.next_out, &nesting.host)
                                                             : (CodeOwner){0};
}

bool symbols_can_skip_inlined_exits(Symbols *symbols, uint64_t return_address) {
    Nesting nesting;
    return nesting_before(symbols, return_address, &nesting) && landing_is_possible(&nesting.host);
}
