#include "daemon/code/atlas.h"

#include "daemon/code/derive.h"
#include "schema/store/pending.h"
#include "schema/store/rules.h"

#include <string.h>

#define ATLAS_KEY "atlas"

enum { MOST_STRAY_BLOCKS = 1 << 20 };

typedef struct {
    GHashTable *functions, *blocks, *calls; /* by address */
} CodeModule;

typedef struct {
    GHashTable *modules; /* by RunModule */
    GPtrArray *changed;
    guint stray_blocks;
} Atlas;

static void free_module(void *data) {
    CodeModule *module = data;
    g_hash_table_unref(module->functions);
    g_hash_table_unref(module->blocks);
    g_hash_table_unref(module->calls);
    g_free(module);
}

static void free_atlas(void *atlas) {
    g_hash_table_unref(((Atlas *)atlas)->modules);
    g_ptr_array_unref(((Atlas *)atlas)->changed);
    g_free(atlas);
}

static Atlas *atlas_of(Run *run) {
    Atlas *atlas = g_datalist_get_data(&run->extras, ATLAS_KEY);
    if (!atlas) {
        atlas = g_new(Atlas, 1);
        *atlas = (Atlas){g_hash_table_new_full(NULL, NULL, NULL, free_module), g_ptr_array_new(), 0};
        g_datalist_set_data_full(&run->extras, ATLAS_KEY, atlas, free_atlas);
    }
    return atlas;
}

void atlas_mark_changed(Run *run, CodeFunction *function) {
    if (!function->is_changed)
        g_ptr_array_add(atlas_of(run)->changed, function);
    function->is_changed = true;
}

static CodeFunction *add_function(const Harvest *harvest, CodeModule *module, WireAddress address, GArray *steps) {
    CodeFunction *function =
        model_build(harvest->run, names_symbols(harvest->names, address), wire_address_offset(address), steps);
    function->stored = names_function(harvest->names, address, address);
    g_hash_table_insert(module->functions, GSIZE_TO_POINTER(wire_address_offset(address)), function);
    for (guint i = 0; i < function->blocks->len; i++) {
        Block *block = function->blocks->pdata[i];
        g_hash_table_insert(module->blocks, GSIZE_TO_POINTER(block->address), block);
        for (guint call = 0; call < block->calls->len; call++)
            g_hash_table_insert(module->calls,
                                GSIZE_TO_POINTER(g_array_index(block->calls, BlockCall, call).returns_to),
                                &g_array_index(block->calls, BlockCall, call));
    }
    atlas_mark_changed(harvest->run, function);
    return function;
}

static bool has_callbacks(const GArray *steps) {
    for (guint i = 0; i < steps->len; i++)
        if (g_array_index(steps, Step, i).kind == STEP_CALLBACK)
            return true;
    return false;
}

static void read_module(const Harvest *harvest, CodeModule *module, WireAddress inside, Symbols *symbols) {
    g_autoptr(Machine) machine = machine_new(symbols);
    const SymbolTable *table = symbols_table(symbols);
    for (guint i = 0; i < table->symbols->len; i++) {
        const Symbol *symbol = &g_array_index(table->symbols, Symbol, i);
        if (symbol->is_import || symbol->is_cold || symbol_table_at(table, symbol->address) != symbol)
            continue;
        g_autoptr(GArray) steps = machine_decode(machine, symbol);
        if (has_callbacks(steps))
            add_function(harvest, module, wire_address(wire_address_module(inside), symbol->address), steps);
    }
    bool is_clang = symbols_built_by_clang(symbols, wire_address_offset(inside));
    pending_add(harvest->run, NULL,
                "INSERT OR IGNORE INTO code_modules (run_id, module, compiler, was_read) VALUES (?1, ?3, ?4, ?5)",
                SQL_TEXT(names_module(harvest->names, inside)), SQL_TEXT(is_clang ? "clang" : "gcc"),
                SQL_INT(g_hash_table_size(module->functions) > 0));
}

static CodeModule *module_of(const Harvest *harvest, WireAddress address, bool may_read) {
    Atlas *atlas = atlas_of(harvest->run);
    RunModule *stored = names_run_module(harvest->names, address);
    CodeModule *module = g_hash_table_lookup(atlas->modules, stored);
    if (module || !may_read)
        return module;
    module = g_new(CodeModule, 1);
    *module = (CodeModule){g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)model_free),
                           g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(atlas->modules, stored, module);
    Symbols *symbols = names_symbols(harvest->names, address);
    if (symbols)
        read_module(harvest, module, address, symbols);
    return module;
}

/* As in a stripped file. */
static Block *add_stray_block(const Harvest *harvest, CodeModule *module, WireAddress address) {
    Symbols *symbols = names_symbols(harvest->names, address);
    uint64_t offset = wire_address_offset(address), start = symbols ? symbols_function_around(symbols, offset - 1) : 0;
    CodeFunction *function = g_hash_table_lookup(module->functions, GSIZE_TO_POINTER(start));
    if (!function)
        function = add_function(harvest, module, wire_address(wire_address_module(address), start), NULL);
    Position position = {0};
    if (symbols)
        position.at = symbols_call_place(symbols, offset, &position.column);
    position.at.file = run_text(harvest->run, position.at.file);
    Block *block = model_add_block(function, offset, position);
    g_hash_table_insert(module->blocks, GSIZE_TO_POINTER(offset), block);
    return block;
}

Block *atlas_block(const Harvest *harvest, WireAddress address, bool has_run) {
    CodeModule *module = address ? module_of(harvest, address, true) : NULL;
    Block *block = module ? g_hash_table_lookup(module->blocks, GSIZE_TO_POINTER(wire_address_offset(address))) : NULL;
    if (block || !module || !has_run || atlas_of(harvest->run)->stray_blocks++ >= MOST_STRAY_BLOCKS)
        return block;
    return add_stray_block(harvest, module, address);
}

CodeFunction *atlas_function(const Harvest *harvest, WireAddress start) {
    const CodeModule *module = wire_is_name(start) ? NULL : module_of(harvest, start, false);
    return module ? g_hash_table_lookup(module->functions, GSIZE_TO_POINTER(wire_address_offset(start))) : NULL;
}

BlockCall *atlas_call(const Harvest *harvest, WireAddress returns_to) {
    const CodeModule *module =
        names_knows_module(harvest->names, returns_to) ? module_of(harvest, returns_to, false) : NULL;
    return module ? g_hash_table_lookup(module->calls, GSIZE_TO_POINTER(wire_address_offset(returns_to))) : NULL;
}

/* A function that may yet run under a chosen one keeps its counts until it does. */
void atlas_store(Run *run) {
    Atlas *atlas = g_datalist_get_data(&run->extras, ATLAS_KEY);
    guint waiting = 0;
    for (guint i = 0; atlas && i < atlas->changed->len; i++) {
        CodeFunction *function = atlas->changed->pdata[i];
        function->is_changed =
            rules_hide(run, function->stored, function->stored->has_run_under || rules_choose_under(function->stored));
        if (function->is_changed)
            atlas->changed->pdata[waiting++] = function;
        else
            derive_and_store(run, function);
    }
    if (atlas)
        g_ptr_array_set_size(atlas->changed, (gint)waiting);
}
