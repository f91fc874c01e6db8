#include "daemon/regions/names.h"

#include "daemon/symbols/module_path.h"

#include <string.h>

enum { MOST_MODULES = 16384 };

typedef struct {
    WireBlock block;
    RunModule *stored;
    Symbols *symbols;
    bool was_opened;
} Module;

struct Names {
    Region *region;
    Run *run;
    SymbolCache *cache;
    GHashTable *modules; /* by block */
    Module nowhere;
    bool holds_symbols;
};

Names *names_new(Region *region, Run *run, SymbolCache *cache) {
    Names *names = g_new(Names, 1);
    *names = (Names){
        .region = region, .run = run, .cache = cache, .modules = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    names->nowhere.stored = run_module(run, "", NULL);
    return names;
}

void names_free(Names *names) {
    if (!names)
        return;
    g_hash_table_unref(names->modules);
    g_free(names);
}

static void open_module(Names *names, Module *module) {
    WireModule wire;
    module->was_opened = names->holds_symbols = true;
    if (!region_read_module(names->region, module->block, &wire))
        return;
    module_path_drop_deletion_note(wire.path);
    g_autofree char *key = symbol_cache_key(&wire);
    module->stored = run_module(names->run, key, *wire.path ? wire.path : NULL);
    module->symbols =
        symbol_cache_open(names->cache, &wire, region_module_file(names->region, module->block), names->region->pid);
}

static Module *module_of(Names *names, WireAddress address) {
    WireBlock block = wire_address_module(address);
    Module *module = g_hash_table_lookup(names->modules, GUINT_TO_POINTER(block));
    if (!module && (!block || g_hash_table_size(names->modules) >= MOST_MODULES))
        return &names->nowhere;
    if (!module) {
        module = g_new(Module, 1);
        *module = (Module){.block = block, .stored = names->nowhere.stored};
        g_hash_table_insert(names->modules, GUINT_TO_POINTER(block), module);
    }
    if (!module->was_opened)
        open_module(names, module);
    return module;
}

bool names_knows_module(const Names *names, WireAddress address) {
    return g_hash_table_contains(names->modules, GUINT_TO_POINTER(wire_address_module(address)));
}

Frames *names_frames(Names *names) { return frames_of_run(names->run, names->cache); }

Symbols *names_symbols(Names *names, WireAddress address) { return module_of(names, address)->symbols; }

const char *names_module(Names *names, WireAddress address) {
    const char *name = module_of(names, address)->stored->name;
    return name ? name : "[unknown]";
}

SourceLine names_line_before(Names *names, WireAddress return_address) {
    Symbols *symbols = names_symbols(names, return_address);
    return symbols ? symbols_call_line(symbols, wire_address_offset(return_address)) : (SourceLine){0};
}

/* A region is known by its name alone, in every process. */
static RunFunction *region_function(Names *names, WireAddress address, WireAddress begun_at) {
    WireName name = {"[unknown]"};
    region_read_name(names->region, address, &name);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, name.text, -1);
    digest[15] = '\0';
    return run_function(names->run, run_module(names->run, RUN_REGIONS, RUN_REGIONS),
                        g_ascii_strtoull(digest, NULL, 16), name.text, names_line_before(names, begun_at));
}

RunFunction *names_function(Names *names, WireAddress function, WireAddress hook) {
    if (wire_is_name(function))
        return region_function(names, function, hook);
    Module *module = module_of(names, function);
    uint64_t address = wire_address_offset(function), definition;
    if (module->symbols && hook == function + 1) /* a bare hook's function, whose start the shim could not find */
        address = symbols_function_around(module->symbols, address) ?: address;
    const char *import = module->symbols ? symbols_import_at(module->symbols, address) : NULL;
    Module *library = import ? module_of(names, hook) : NULL;
    if (library && library->symbols &&
        symbols_find_export(library->symbols, import, wire_address_offset(hook), &definition)) {
        module = library;
        address = definition;
    }
    SourceLine defined_at = {0};
    g_autofree char *name = module->symbols ? symbols_function_at(module->symbols, address, &defined_at) : NULL;
    if (!name)
        name = g_strdup_printf("%s+0x%lx", module->stored->name ? module->stored->name : "[unknown]", address);
    RunFunction *stored = run_function(names->run, module->stored, address, name, defined_at);
    module->stored->has_probes = true;
    run_set_unit(names->run, stored, module->symbols ? symbols_unit_of(module->symbols, defined_at) : NULL);
    run_set_symbol(names->run, stored, module->symbols ? symbols_symbol_at(module->symbols, address) : NULL);
    return stored;
}

RunModule *names_run_module(Names *names, WireAddress address) { return module_of(names, address)->stored; }

char *names_callee(Names *names, WireAddress function) {
    Symbols *symbols = names_symbols(names, function);
    SourceLine defined_at;
    char *name = symbols ? symbols_function_at(symbols, wire_address_offset(function), &defined_at) : NULL;
    return name ? name : g_strdup_printf("%s+0x%lx", names_module(names, function), wire_address_offset(function));
}

SourceLine names_call_site(Names *names, const WireNodeKey *node) {
    SourceLine line = {0};
    Symbols *symbols = module_of(names, node->hook)->symbols;
    if (symbols && symbols_inlined_call_line(symbols, wire_address_offset(node->hook), &line))
        return line;
    /* A call from a module without hooks, such as libc's to main, is not worth reading that module for. */
    if (!names_knows_module(names, node->site))
        return line;
    return names_line_before(names, node->site);
}

/* DWARF and the demangler spell a template's arguments differently. */
bool names_agree(const char *source_name, const RunFunction *function) {
    g_autofree char *stem = source_name ? g_strndup(source_name, strcspn(source_name, "<")) : NULL;
    return stem && strstr(function->name, stem);
}

CodeOwner names_hook_owner(Names *names, WireAddress hook, const RunFunction *function) {
    Symbols *symbols = module_of(names, hook)->symbols;
    CodeOwner owner = symbols ? symbols_owner(symbols, wire_address_offset(hook)) : (CodeOwner){0};
    return names_agree(owner.name, function) ? owner : (CodeOwner){0};
}

CodeOwner names_call_owner(Names *names, const WireNodeKey *node, const RunFunction *callee) {
    CodeOwner own = names_hook_owner(names, node->hook, callee);
    if (own.is_inlined)
        return symbols_owner_of_inlined_call(module_of(names, node->hook)->symbols, wire_address_offset(node->hook));
    if (!names_knows_module(names, node->site))
        return (CodeOwner){0};
    Symbols *symbols = module_of(names, node->site)->symbols;
    /* clang gives no line to an instruction that it made out of several. */
    bool is_placed = symbols && symbols_call_line(symbols, wire_address_offset(node->site)).line;
    return is_placed ? symbols_owner(symbols, wire_address_offset(node->site)) : (CodeOwner){0};
}

bool names_can_skip_inlined_exits(Names *names, WireAddress hook) {
    Symbols *symbols = module_of(names, hook)->symbols;
    return symbols && symbols_can_skip_inlined_exits(symbols, wire_address_offset(hook));
}

static void release(void *block, void *module, void *unused) {
    (void)block, (void)unused;
    ((Module *)module)->symbols = NULL;
    ((Module *)module)->was_opened = false;
}

void names_release_symbols(Names *names) {
    if (names->holds_symbols)
        g_hash_table_foreach(names->modules, release, NULL);
    names->holds_symbols = false;
}
