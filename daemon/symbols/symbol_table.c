#include "daemon/symbols/symbol_table.h"

#include "daemon/symbols/by_address.h"

#include <string.h>

static int plainest_last(const void *one, const void *other) {
    const Symbol *a = one, *b = other;
    if (a->address != b->address)
        return (a->address > b->address) - (a->address < b->address);
    int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    if (underscores || a->is_local != b->is_local)
        return underscores ? underscores : b->is_local - a->is_local;
    /* Of exports the shorter is the usual one, as free is for cfree. Of inner names the longer says more. */
    int longer = (int)strlen(a->name) - (int)strlen(b->name);
    return a->is_local ? longer : -longer;
}

/* Compilers number their clones. Rust writes "::" as "..", so its module `cold` must not be taken for one. */
static const char *find_suffix(const char *name, const char *suffix) {
    for (const char *at = name + 1; (at = strstr(at, suffix)); at++) {
        const char *rest = at + strlen(suffix);
        if (at[-1] != '.' && (!*rest || (*rest == '.' && rest[1] != '.')))
            return at;
    }
    return NULL;
}

static const char *without_suffix(SymbolTable *table, const char *name) {
    static const char *const suffixes[] = {".cold",        ".part",     ".isra", ".constprop",
                                           ".specialized", ".lto_priv", ".llvm"};
    const char *end = strchr(name + 1, '@');
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        const char *found = find_suffix(name, suffixes[i]);
        end = found && (!end || found < end) ? found : end;
    }
    return end ? g_string_chunk_insert_len(table->names, name, end - name) : name;
}

/* mold names each stub of the linkage table. */
static bool is_stub(const char *name) { return g_str_has_suffix(name, "$plt") || g_str_has_suffix(name, "$pltgot"); }

/* NASM writes a function's inner label as function.label. */
static bool is_inner_label(const char *name, const char *outer) {
    return g_str_has_prefix(name, ".L") || (outer && g_str_has_prefix(name, outer) && name[strlen(outer)] == '.');
}

/* Adds the labels that stand outside the functions, each with the code up to the next name or unwind table. */
static void add_labels(SymbolTable *table, GArray *labels, Extents *extents) {
    g_array_sort(labels, plainest_last);
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(Symbol));
    for (guint i = 0; i < labels->len; i++) {
        Symbol label = g_array_index(labels, Symbol, i);
        Symbol *last = kept->len ? &g_array_index(kept, Symbol, kept->len - 1) : NULL;
        if (symbol_table_around(table, label.address) || is_inner_label(label.name, last ? last->name : NULL))
            continue;
        Extent extent = extents_around(extents, label.address);
        if (!extent.end)
            continue;
        if (last && last->address < label.address)
            last->size = MIN(last->size, label.address - last->address);
        label.size = MIN(extent.end, symbol_table_gap_around(table, label.address).end) - label.address;
        g_array_append_val(kept, label);
    }
    g_array_append_vals(table->symbols, kept->data, kept->len);
    g_array_sort(table->symbols, plainest_last);
}

void symbol_table_read(SymbolTable *table, Dwfl_Module *module, GElf_Addr bias, Extents *extents) {
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(Symbol));
    *table = (SymbolTable){.symbols = g_array_new(FALSE, FALSE, sizeof(Symbol)),
                           .variables = g_array_new(FALSE, FALSE, sizeof(Symbol)),
                           .names = g_string_chunk_new(4096)};
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL, NULL);
        if (!name || !*name)
            continue;
        bool is_import = entry.st_shndx == SHN_UNDEF;
        /* glibc defines the hook without calling it, and a program that has the shim's archive does both. */
        table->has_shim |= !is_import && g_str_has_prefix(name, "profshim_enter");
        table->calls_hooks |=
            table->has_shim ||
            (is_import && (g_str_has_prefix(name, "__cyg_profile_func_enter") || g_str_has_prefix(name, "__return__")));
        bool is_variable = GELF_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_size >= sizeof(pthread_mutex_t);
        bool is_code = GELF_ST_TYPE(entry.st_info) == STT_FUNC ||
                       (GELF_ST_TYPE(entry.st_info) == STT_NOTYPE && !is_import && entry.st_shndx != SHN_ABS);
        if ((!is_code && !is_variable) || !entry.st_value || is_stub(name))
            continue;
        Symbol symbol = {.address = is_import ? entry.st_value : address - bias,
                         .size = entry.st_size,
                         .name = without_suffix(table, name),
                         .is_import = is_import,
                         .is_label = !entry.st_size && !is_import, /* from assembly that gives no size */
                         .is_clone = find_suffix(name, ".part") || find_suffix(name, ".isra") ||
                                     find_suffix(name, ".constprop") || find_suffix(name, ".specialized"),
                         .is_cold = find_suffix(name, ".cold"),
                         .is_rest = find_suffix(name, ".part"),
                         .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL};
        g_array_append_val(is_variable ? table->variables : symbol.is_label ? labels : table->symbols, symbol);
    }
    g_array_sort(table->symbols, plainest_last);
    g_array_sort(table->variables, plainest_last);
    add_labels(table, labels, extents);
}

void symbol_table_clear(SymbolTable *table) {
    g_clear_pointer(&table->symbols, g_array_unref);
    g_clear_pointer(&table->variables, g_array_unref);
    g_clear_pointer(&table->names, g_string_chunk_free);
}

static const Symbol *find_around(GArray *symbols, uint64_t address) {
    guint above = count_at_or_below(symbols, address);
    const Symbol *symbol = above ? &g_array_index(symbols, Symbol, above - 1) : NULL;
    return symbol && address - symbol->address < MAX(symbol->size, 1) ? symbol : NULL;
}

const Symbol *symbol_table_around(const SymbolTable *table, uint64_t address) {
    return find_around(table->symbols, address);
}

Extent symbol_table_gap_around(const SymbolTable *table, uint64_t address) {
    const Symbol *all = (const Symbol *)table->symbols->data;
    guint above = count_at_or_below(table->symbols, address);
    return (Extent){.start = above ? all[above - 1].address + all[above - 1].size : 0,
                    .end = above < table->symbols->len ? all[above].address : UINT64_MAX};
}

const Symbol *symbol_table_variable_around(const SymbolTable *table, uint64_t address) {
    return find_around(table->variables, address);
}

const Symbol *symbol_table_at(const SymbolTable *table, uint64_t address) {
    const Symbol *symbol = symbol_table_around(table, address);
    return symbol && symbol->address == address ? symbol : NULL;
}

bool symbol_table_is_also_named(const SymbolTable *table, const Symbol *symbol, const char *name) {
    const Symbol *first = (const Symbol *)table->symbols->data;
    for (ptrdiff_t i = symbol - first; i >= 0 && first[i].address == symbol->address; i--)
        if (g_str_equal(first[i].name, name))
            return true;
    return false;
}
