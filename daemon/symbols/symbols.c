#include "daemon/symbols/symbols.h"

#include "daemon/symbols/code_map.h"
#include "daemon/symbols/cxx_names.h"
#include "daemon/symbols/debug_file.h"
#include "daemon/symbols/demangle.h"
#include "daemon/symbols/go_table.h"
#include "daemon/symbols/landing.h"
#include "daemon/symbols/scopes.h"
#include "daemon/symbols/symbol_table.h"
#include "daemon/symbols/zstd_sections.h"
#include "schema/wire/plan.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct Symbols {
    int fd;
    char *path;
    Elf *elf; /* until libdwfl takes it */
    Dwfl *dwfl;
    Elf *main_elf;         /* from then on */
    GPtrArray *expanded;   /* its sections that were compressed with zstd */
    DebugFile *debug_file; /* only if that has such sections */
    Dwarf *own_dwarf;      /* of that file */
    SymbolTable table;
    Extents *extents;
    GoTable *go;
    GHashTable *inlined_names; /* by the address of the declaration's DIE */
    Scopes *scopes;
    Dwarf_Addr dwarf_shift; /* from the ELF file's addresses to the debug file's */
    GHashTable *units;      /* from a file that defines a function to the first unit that was seen to hold it */
    GStringChunk *files;
};

static int supply_elf(Dwfl_Module *module, void **owner, const char *name, Dwarf_Addr base, char **path, Elf **elf) {
    (void)module, (void)name, (void)base;
    Symbols *symbols = *owner;
    *path = strdup(symbols->path);
    *elf = g_steal_pointer(&symbols->elf);
    return -1;
}

static WireFileStamp stamp_of(int fd) {
    struct stat file;
    return fstat(fd, &file) == 0 ? wire_file_stamp(&file) : (WireFileStamp){0};
}

WireFileStamp symbols_stamp(const Symbols *symbols) { return stamp_of(symbols->fd); }

void symbols_identify(Elf *elf, int fd, WireModule *module) {
    const void *build_id;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &build_id) : 0;
    if (size > 0 && (size_t)size <= sizeof module->build_id) {
        module->build_id_size = (uint32_t)size;
        memcpy(module->build_id, build_id, (size_t)size);
    } else {
        module->stamp = stamp_of(fd);
    }
}

static bool is_wanted(Dwfl_Module *module, int fd, const WireModule *wanted) {
    const unsigned char *build_id;
    GElf_Addr address;
    if (wanted->build_id_size)
        return dwfl_module_build_id(module, &build_id, &address) == (int)wanted->build_id_size &&
               memcmp(build_id, wanted->build_id, wanted->build_id_size) == 0;
    WireFileStamp stamp = stamp_of(fd);
    return stamp.inode && memcmp(&stamp, &wanted->stamp, sizeof stamp) == 0;
}

/* libdwfl finds a separate debug file, but may not be able to read it. */
static Dwarf *open_dwarf(Symbols *symbols, Dwfl_Module *module, GElf_Addr bias) {
    GElf_Addr dwarf_bias = bias;
    Dwarf *dwarf = dwfl_module_getdwarf(module, &dwarf_bias);
    symbols->dwarf_shift = bias - dwarf_bias;
    const char *path = NULL;
    dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, &path);
    if (!path || (dwarf && !zstd_sections_remain(dwarf_getelf(dwarf))))
        return dwarf;
    symbols->debug_file = debug_file_open(path);
    return symbols->own_dwarf =
               symbols->debug_file ? dwarf_begin_elf(symbols->debug_file->elf, DWARF_C_READ, NULL) : NULL;
}

/* libdwfl would let a table's last name run on into whatever follows. */
static bool are_names_ended(Elf *elf) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Bytes names =
            gelf_getshdr(section, &header) && header.sh_type == SHT_STRTAB ? section_bytes(section) : (Bytes){0};
        if (names.size && names.data[names.size - 1])
            return false;
    }
    return true;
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
    GElf_Addr bias;
    if (!(symbols->main_elf = dwfl_module_getelf(module, &bias)) || !is_wanted(module, symbols->fd, wanted) ||
        !are_names_ended(symbols->main_elf))
        return false;
    symbols->expanded = zstd_sections_expand(symbols->main_elf);
    symbols->extents = extents_new(symbols->main_elf);
    symbols->go = go_table_open(symbols->main_elf);
    symbol_table_read(&symbols->table, module, bias, symbols->extents);
    symbols->scopes = scopes_new(open_dwarf(symbols, module, bias), symbols->path);
    return true;
}

Symbols *symbols_open(int fd, const char *path, const WireModule *wanted) {
    Symbols *symbols = g_new(Symbols, 1);
    *symbols = (Symbols){.fd = fd,
                         .path = g_strdup(path),
                         .inlined_names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .units = g_hash_table_new(NULL, NULL),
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
    g_hash_table_unref(symbols->inlined_names);
    go_table_free(symbols->go);
    extents_free(symbols->extents);
    dwarf_end(symbols->own_dwarf);
    debug_file_free(symbols->debug_file);
    dwfl_end(symbols->dwfl);
    elf_end(symbols->elf);
    g_clear_pointer(&symbols->expanded, g_ptr_array_unref);
    close(symbols->fd);
    symbol_table_clear(&symbols->table);
    g_hash_table_unref(symbols->units);
    g_string_chunk_free(symbols->files);
    g_free(symbols->path);
    g_free(symbols);
}

const char *symbols_import_at(const Symbols *symbols, uint64_t address) {
    const Symbol *symbol = symbol_table_at(&symbols->table, address);
    return symbol && symbol->is_import ? symbol->name : NULL;
}

bool symbols_find_export(const Symbols *symbols, const char *name, uint64_t inside, uint64_t *address) {
    const Symbol *symbol = symbol_table_around(&symbols->table, inside - 1);
    if (symbol)
        *address = symbol->address;
    return symbol && symbol_table_is_also_named(&symbols->table, symbol, name);
}

bool symbols_call_hooks(const Symbols *symbols) { return symbols->table.calls_hooks; }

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
        !scopes_find_files_unit(symbols->scopes, &attribute, &unit) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return (SourceLine){0};
    return source_line(symbols, &unit, dwarf_filesrc(files, file, NULL, NULL), (int)MIN(line, INT32_MAX));
}

static SourceLine definition_of(Symbols *symbols, Dwarf_Die *function) {
    Dwarf_Die source = cxx_source_of(function);
    SourceLine place = line_of_attributes(symbols, &source, DW_AT_decl_file, DW_AT_decl_line);
    Dwarf_Attribute attribute;
    Dwarf_Die unit;
    if (place.file && !g_hash_table_contains(symbols->units, place.file) &&
        dwarf_attr_integrate(&source, DW_AT_decl_file, &attribute) &&
        dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
        g_hash_table_insert(symbols->units, (void *)place.file,
                            (void *)source_line(symbols, &unit, dwarf_diename(&unit), 1).file);
    return place;
}

const char *symbols_unit_of(const Symbols *symbols, SourceLine defined_at) {
    const char *unit = g_hash_table_lookup(symbols->units, defined_at.file);
    return unit == defined_at.file ? NULL : unit;
}

/* Only the mangled name tells C++ overloads apart. Elsewhere the source's name is plainer, solve for solve_, unless it
 * is a library's inner name for what it exports. Either may be NULL. */
static char *best_name(const char *linkage_name, const char *source_name) {
    char *name = demangle(linkage_name);
    return name ? name : g_strdup(!source_name || (linkage_name && *source_name == '_') ? linkage_name : source_name);
}

char *symbols_function_at(Symbols *symbols, uint64_t address, SourceLine *defined_at) {
    const Symbol *symbol = symbol_table_at(&symbols->table, address);
    Nesting nesting;
    bool is_described = scopes_find_nesting(symbols->scopes, address + symbols->dwarf_shift, &nesting);
    *defined_at = is_described ? definition_of(symbols, &nesting.host) : (SourceLine){0};
    return best_name(symbol ? symbol->name : NULL, is_described ? dwarf_diename(&nesting.host) : NULL);
}

const char *symbols_symbol_at(const Symbols *symbols, uint64_t address) {
    const Symbol *symbol = symbol_table_at(&symbols->table, address);
    return symbol ? symbol->name : NULL;
}

char *symbols_variable_at(const Symbols *symbols, uint64_t address, uint64_t *offset) {
    const Symbol *symbol = symbol_table_variable_around(&symbols->table, address);
    if (!symbol)
        return NULL;
    g_autofree char *name = best_name(symbol->name, NULL);
    char *dot = strrchr(name, '.');
    if (dot && dot > name && g_ascii_isdigit(dot[1])) /* gcc numbers a function's static variables */
        *dot = '\0';
    *offset = address - symbol->address;
    return g_steal_pointer(&name);
}

static uint64_t start_without_symbol(const Symbols *symbols, uint64_t address) {
    return extents_function_start(symbols->extents, address, symbol_table_gap_around(&symbols->table, address));
}

static Located locate_host(Symbols *symbols, uint64_t address) {
    const Symbol *symbol = symbol_table_around(&symbols->table, address);
    if (code_map_is_linkage_table(symbols->main_elf, address))
        return (Located){.name = g_strdup(LINKAGE_TABLE_NAME)};
    Located host = {.symbol = symbol ? symbol->name : NULL,
                    .address = symbol ? symbol->address : start_without_symbol(symbols, address)};
    if (host.address)
        host.name = symbols_function_at(symbols, host.address, &host.defined_at);
    return host;
}

/* One without a mangled name takes that of its copy that is not inlined, if there is one, and so shares its row. */
static char *name_inlined(Symbols *symbols, uint64_t address, Dwarf_Die *inlined) {
    const char *linkage_name = linkage_name_of(inlined);
    g_autofree char *spelled = linkage_name ? NULL : cxx_name_of(inlined);
    if (!spelled)
        return best_name(linkage_name, dwarf_diename(inlined));
    Dwarf_Addr code = scopes_find_own_code(symbols->scopes, address + symbols->dwarf_shift, inlined);
    const Symbol *copy = code ? symbol_table_around(&symbols->table, code - symbols->dwarf_shift) : NULL;
    return copy ? best_name(copy->name, dwarf_diename(inlined)) : g_steal_pointer(&spelled);
}

static char *inlined_name(Symbols *symbols, uint64_t address, Dwarf_Die *inlined) {
    void *declaration = cxx_declaration_of(inlined).addr;
    char *name = g_hash_table_lookup(symbols->inlined_names, declaration);
    if (!name)
        g_hash_table_insert(symbols->inlined_names, declaration, name = name_inlined(symbols, address, inlined));
    return g_strdup(name);
}

static SourceLine go_line(const char *file, int line) {
    return file && line > 0 ? (SourceLine){file, line} : (SourceLine){0};
}

static bool locate_in_go(Symbols *symbols, uint64_t address, GArray *all) {
    g_autoptr(GArray) calls = go_table_calls(symbols->go, address);
    for (guint i = 0; calls && i < calls->len; i++) {
        const GoCall *call = &g_array_index(calls, GoCall, i);
        Located one = {.name = g_strdup(call->name),
                       .address = call->start,
                       .defined_at = go_line(call->file, call->first_line),
                       .line = go_line(call->file, call->line)};
        g_array_append_val(all, one);
    }
    return calls;
}

/* Offsets repeat among the files of split units, so the name is mixed in. */
static uint64_t origin_of(Dwarf_Die function) {
    enum { MOST_LINKS = 8 };
    Dwarf_Attribute link;
    for (int i = 0; i < MOST_LINKS && dwarf_attr(&function, DW_AT_abstract_origin, &link); i++)
        dwarf_formref_die(&link, &function);
    const char *name = dwarf_diename(&function);
    return dwarf_dieoffset(&function) ^ (uint64_t)g_str_hash(name ? name : "") << 32;
}

/* A patched entry comes before the function's first instruction, even if that is an inlined function's. */
static bool is_patched_entry(const Symbols *symbols, uint64_t return_address) {
    return symbol_table_at(&symbols->table, return_address - wire_patch_hook(0));
}

GArray *symbols_scopes(Symbols *symbols, uint64_t return_address) {
    g_autoptr(GArray) dies = scopes_find_all(symbols->scopes, return_address - 1 + symbols->dwarf_shift);
    if (dies->len && is_patched_entry(symbols, return_address))
        g_array_set_size(dies, 1);
    GArray *scopes = g_array_sized_new(FALSE, FALSE, sizeof(CodeScope), dies->len);
    for (guint i = 0; i < dies->len; i++) {
        Dwarf_Die *die = &g_array_index(dies, Dwarf_Die, i);
        CodeScope scope = {origin_of(*die), dwarf_diename(die)};
        g_array_append_val(scopes, scope);
    }
    return scopes;
}

static void clear_located(void *located) { g_free(((Located *)located)->name); }

GArray *symbols_locate(Symbols *symbols, uint64_t address) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Located));
    g_array_set_clear_func(all, clear_located);
    if (locate_in_go(symbols, address, all))
        return all;
    g_autoptr(GArray) dies = scopes_find_all(symbols->scopes, address + symbols->dwarf_shift);
    Located outer = locate_host(symbols, address);
    outer.origin = dies->len ? origin_of(g_array_index(dies, Dwarf_Die, 0)) : 0;
    for (guint i = 1; i < dies->len; i++) {
        Dwarf_Die *inlined = &g_array_index(dies, Dwarf_Die, i);
        char *name = inlined_name(symbols, address, inlined);
        if (!name)
            break;
        outer.line = line_of_attributes(symbols, inlined, DW_AT_call_file, DW_AT_call_line);
        g_array_append_val(all, outer);
        outer = (Located){.name = name,
                          .symbol = linkage_name_of(inlined),
                          .origin = origin_of(*inlined),
                          .defined_at = definition_of(symbols, inlined)};
    }
    outer.line = symbols_call_line(symbols, address + 1);
    return g_array_append_val(all, outer);
}

Elf *symbols_elf(const Symbols *symbols) { return symbols->main_elf; }
const SymbolTable *symbols_table(const Symbols *symbols) { return &symbols->table; }
Extents *symbols_extents(const Symbols *symbols) { return symbols->extents; }
bool symbols_are_of_go(const Symbols *symbols) { return symbols->go; }
char *symbols_demangle(const char *symbol) { return best_name(symbol, NULL); }

uint64_t symbols_function_around(const Symbols *symbols, uint64_t address) {
    const Symbol *symbol = symbol_table_around(&symbols->table, address);
    for (guint i = 0; symbol && symbol->is_cold && i < symbols->table.symbols->len; i++) {
        const Symbol *whole = &g_array_index(symbols->table.symbols, Symbol, i);
        if (!whole->is_cold && g_str_equal(whole->name, symbol->name))
            return whole->address;
    }
    return symbol ? symbol->address : start_without_symbol(symbols, address);
}

bool symbols_function_entry(Symbols *symbols, uint64_t address, Dwarf_Die *function, Dwarf_Addr *start) {
    Nesting nesting;
    *start = address + symbols->dwarf_shift;
    if (!scopes_find_nesting(symbols->scopes, *start, &nesting))
        return false;
    *function = nesting.host;
    return true;
}

bool symbols_built_by_clang(Symbols *symbols, uint64_t address) {
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    const char *producer = scopes_find_unit(symbols->scopes, address + symbols->dwarf_shift, &unit)
                               ? dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute))
                               : NULL;
    return producer && strstr(producer, "clang");
}

static LineRow read_row(Symbols *symbols, Dwarf_Die *unit, Dwarf_Line *line) {
    LineRow row = {0};
    int number = 0;
    if (dwarf_lineaddr(line, &row.address) == 0 && dwarf_lineno(line, &number) == 0 &&
        dwarf_linecol(line, &row.column) == 0)
        row.at = source_line(symbols, unit, dwarf_linesrc(line, NULL, NULL), number);
    row.address -= symbols->dwarf_shift;
    return row;
}

GArray *symbols_line_rows(Symbols *symbols, uint64_t start, uint64_t end) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(LineRow));
    Dwarf_Die unit;
    Dwarf_Lines *lines;
    size_t low = 0, count;
    if (!scopes_find_unit(symbols->scopes, start + symbols->dwarf_shift, &unit) ||
        dwarf_getsrclines(&unit, &lines, &count) != 0)
        return rows;
    Dwarf_Addr address;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (dwarf_lineaddr(dwarf_onesrcline(lines, middle), &address) == 0 && address < start + symbols->dwarf_shift)
            low = middle + 1;
        else
            high = middle;
    }
    for (bool is_end; low < count && dwarf_lineendsequence(dwarf_onesrcline(lines, low), &is_end) == 0; low++) {
        LineRow row = read_row(symbols, &unit, dwarf_onesrcline(lines, low));
        if (row.address >= end)
            break;
        if (!is_end)
            g_array_append_val(rows, row);
    }
    return rows;
}

SourceLine symbols_call_place(Symbols *symbols, uint64_t return_address, int *column) {
    Dwarf_Addr address = return_address - 1 + symbols->dwarf_shift;
    Dwarf_Die unit;
    Dwarf_Line *line = scopes_find_unit(symbols->scopes, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    LineRow row = line ? read_row(symbols, &unit, line) : (LineRow){0};
    *column = row.column;
    return row.at;
}

SourceLine symbols_call_line(Symbols *symbols, uint64_t return_address) {
    return symbols_call_place(symbols, return_address, &(int){0});
}

static bool nesting_before(Symbols *symbols, uint64_t return_address, Nesting *nesting) {
    bool is_found = scopes_find_nesting(symbols->scopes, return_address - 1 + symbols->dwarf_shift, nesting);
    if (is_found && is_patched_entry(symbols, return_address))
        nesting->innermost = nesting->next_out = nesting->host;
    return is_found;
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
