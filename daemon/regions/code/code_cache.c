#include "daemon/regions/code/code_cache.h"

#include "daemon/regions/code/derive.h"
#include "schema/model/rules.h"
#include "schema/store/pending.h"

#include <string.h>

enum { MOST_UNFORESEEN_BLOCKS = 1 << 20 };

typedef struct {
    GHashTable *functions, *blocks, *calls; /* by address */
} CodeModule;

typedef struct CodeCache {
    GHashTable *modules; /* by RunModule */
    GPtrArray *changed;
    guint unforeseen_blocks;
} CodeCache;

static void free_module(void *data) {
    CodeModule *module = data;
    g_hash_table_unref(module->functions);
    g_hash_table_unref(module->blocks);
    g_hash_table_unref(module->calls);
    g_free(module);
}

static void free_cache(CodeCache *cache) {
    g_hash_table_unref(cache->modules);
    g_ptr_array_unref(cache->changed);
    g_free(cache);
}

static CodeCache *code_cache_of(Run *run) {
    CodeCache *cache = run->code.cache;
    if (!cache) {
        cache = g_new(CodeCache, 1);
        *cache = (CodeCache){g_hash_table_new_full(NULL, NULL, NULL, free_module), g_ptr_array_new(), 0};
        run->code.cache = cache;
        run->code.free_cache = free_cache;
    }
    return cache;
}

void code_cache_mark_changed(Run *run, CodeFunction *function) {
    if (!function->is_changed)
        g_ptr_array_add(code_cache_of(run)->changed, function);
    function->is_changed = true;
}

static CodeFunction *add_function(const Collection *collection, CodeModule *module, WireAddress address,
                                  GArray *steps) {
    CodeFunction *function =
        model_build(collection->run, names_symbols(collection->names, address), wire_address_offset(address), steps);
    function->stored = names_function(collection->names, address, address);
    g_hash_table_insert(module->functions, GSIZE_TO_POINTER(wire_address_offset(address)), function);
    for (guint i = 0; i < function->blocks->len; i++) {
        Block *block = function->blocks->pdata[i];
        g_hash_table_insert(module->blocks, GSIZE_TO_POINTER(block->address), block);
        for (guint call = 0; call < block->calls->len; call++)
            g_hash_table_insert(module->calls,
                                GSIZE_TO_POINTER(g_array_index(block->calls, BlockCall, call).returns_to),
                                &g_array_index(block->calls, BlockCall, call));
    }
    code_cache_mark_changed(collection->run, function);
    return function;
}

static bool has_callbacks(const GArray *steps) {
    for (guint i = 0; i < steps->len; i++)
        if (g_array_index(steps, Step, i).kind == STEP_CALLBACK)
            return true;
    return false;
}

static void read_module(const Collection *collection, CodeModule *module, WireAddress inside, Symbols *symbols) {
    g_autoptr(Machine) machine = machine_new(symbols);
    const SymbolTable *table = symbols_table(symbols);
    for (guint i = 0; i < table->symbols->len; i++) {
        const Symbol *symbol = &g_array_index(table->symbols, Symbol, i);
        if (symbol->is_import || symbol->is_cold || symbol_table_at(table, symbol->address) != symbol)
            continue;
        g_autoptr(GArray) steps = machine_decode(machine, symbol);
        if (has_callbacks(steps))
            add_function(collection, module, wire_address(wire_address_module(inside), symbol->address), steps);
    }
    bool is_clang = symbols_built_by_clang(symbols, wire_address_offset(inside));
    pending_add(collection->run, NULL,
                "INSERT OR IGNORE INTO code_modules (run_id, module, compiler, was_read) VALUES (?1, ?3, ?4, ?5)",
                SQL_TEXT(names_module(collection->names, inside)), SQL_TEXT(is_clang ? "clang" : "gcc"),
                SQL_INT(g_hash_table_size(module->functions) > 0));
}

static CodeModule *module_of(const Collection *collection, WireAddress address, bool may_read) {
    CodeCache *cache = code_cache_of(collection->run);
    RunModule *stored = names_run_module(collection->names, address);
    CodeModule *module = g_hash_table_lookup(cache->modules, stored);
    if (module || !may_read)
        return module;
    module = g_new(CodeModule, 1);
    *module = (CodeModule){g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)model_free),
                           g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(cache->modules, stored, module);
    Symbols *symbols = names_symbols(collection->names, address);
    if (symbols)
        read_module(collection, module, address, symbols);
    return module;
}

/* As in a stripped file. */
static Block *add_unforeseen_block(const Collection *collection, CodeModule *module, WireAddress address) {
    Symbols *symbols = names_symbols(collection->names, address);
    uint64_t offset = wire_address_offset(address), start = symbols ? symbols_function_around(symbols, offset - 1) : 0;
    CodeFunction *function = g_hash_table_lookup(module->functions, GSIZE_TO_POINTER(start));
    if (!function)
        function = add_function(collection, module, wire_address(wire_address_module(address), start), NULL);
    Position position = {0};
    if (symbols)
        position.at = symbols_call_place(symbols, offset, &position.column);
    position.at.file = run_text(collection->run, position.at.file);
    Block *block = model_add_block(function, offset, position);
    g_hash_table_insert(module->blocks, GSIZE_TO_POINTER(offset), block);
    return block;
}

Block *code_cache_block(const Collection *collection, WireAddress address, bool has_run) {
    CodeModule *module = address ? module_of(collection, address, true) : NULL;
    Block *block = module ? g_hash_table_lookup(module->blocks, GSIZE_TO_POINTER(wire_address_offset(address))) : NULL;
    if (block || !module || !has_run || code_cache_of(collection->run)->unforeseen_blocks++ >= MOST_UNFORESEEN_BLOCKS)
        return block;
    return add_unforeseen_block(collection, module, address);
}

CodeFunction *code_cache_function(const Collection *collection, WireAddress start) {
    const CodeModule *module = wire_is_name(start) ? NULL : module_of(collection, start, false);
    return module ? g_hash_table_lookup(module->functions, GSIZE_TO_POINTER(wire_address_offset(start))) : NULL;
}

BlockCall *code_cache_call(const Collection *collection, WireAddress returns_to) {
    const CodeModule *module =
        names_knows_module(collection->names, returns_to) ? module_of(collection, returns_to, false) : NULL;
    return module ? g_hash_table_lookup(module->calls, GSIZE_TO_POINTER(wire_address_offset(returns_to))) : NULL;
}

/* A function that may yet run under a chosen one keeps its counts until it does. */
void code_cache_store(Run *run) {
    CodeCache *cache = run->code.cache;
    guint waiting = 0;
    for (guint i = 0; cache && i < cache->changed->len; i++) {
        CodeFunction *function = cache->changed->pdata[i];
        function->is_changed =
            rules_hide(run, function->stored, function->stored->has_run_under || rules_choose_under(function->stored));
        if (function->is_changed)
            cache->changed->pdata[waiting++] = function;
        else
            derive_and_store(run, function);
    }
    if (cache)
        g_ptr_array_set_size(cache->changed, (gint)waiting);
}
