#include "daemon/tracer/process/stand_ins.h"

#include "daemon/symbols/code_map.h"
#include "daemon/symbols/module_path.h"
#include "daemon/tracer/process/exports.h"
#include "schema/wire/environment.h"

static bool is_wanted(const char *name) {
    static const char *const names[] = {"longjmp",           "_longjmp",       "siglongjmp",      "__longjmp_chk",
                                        "__cxa_begin_catch", "__cxa_finalize", "_dl_find_object", NULL};
    return g_str_has_prefix(name, "pthread_mutex_") || g_str_has_prefix(name, "pthread_rwlock_") ||
           g_str_has_prefix(name, "pthread_cond_") || g_strv_contains(names, name);
}

/* 0 if there are several, since the shim would not know which of them to pass a call on to. */
static uint64_t only_definition(const Target *target, const TargetModule *shim, const char *name) {
    uint64_t only = 0;
    for (guint i = 0; i < target->modules->len; i++) {
        const TargetModule *module = &g_array_index(target->modules, TargetModule, i);
        uint64_t address = module == shim ? 0 : exports_find(module, name).address;
        if (address && only)
            return 0;
        only = address ? address : only;
    }
    return only;
}

static ImportSlot describe(const Target *target, const TargetModule *shim, GHashTable *known, const char *name) {
    ImportSlot *slot = g_hash_table_lookup(known, name);
    if (!slot) {
        g_hash_table_insert(known, (char *)name, slot = g_new0(ImportSlot, 1));
        slot->stand_in = exports_find(shim, name).address;
        slot->definition = slot->stand_in ? only_definition(target, shim, name) : 0;
    }
    return *slot;
}

/* A condition variable has two layouts, and only a slot that is filled shows which one the module means. */
static bool may_redirect(const TargetModule *module, const ImportSlot *slot, const char *name) {
    bool is_unfilled = code_map_is_linkage_table(module->image->elf, slot->found - module->bias);
    return slot->found == slot->definition || slot->found == slot->stand_in ||
           (is_unfilled && !g_str_has_prefix(name, "pthread_cond_"));
}

GArray *stand_ins_find(const Target *target) {
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(ImportSlot));
    const TargetModule *shim = target_module_named(target, WIRE_SHIM_NAME);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; shim && i < target->modules->len; i++) {
        const TargetModule *module = &g_array_index(target->modules, TargetModule, i);
        if (module == shim || module_path_is_libc(module->image->module.path) || !module->image->rules)
            continue;
        g_autoptr(GHashTable) imports = code_map_imports(module->image->elf);
        GHashTableIter each;
        g_hash_table_iter_init(&each, imports);
        for (void *offset, *name; g_hash_table_iter_next(&each, &offset, &name);) {
            ImportSlot slot = name && is_wanted(name) ? describe(target, shim, known, name) : (ImportSlot){0};
            slot.address = module->bias + GPOINTER_TO_SIZE(offset);
            if (slot.definition && target_read(target, slot.address, &slot.found, sizeof slot.found) &&
                may_redirect(module, &slot, name))
                g_array_append_val(slots, slot);
        }
    }
    return slots;
}

bool stand_ins_set(const GArray *slots, Pages *pages, bool are_wanted) {
    bool has_changed = false;
    for (guint i = 0; i < slots->len; i++) {
        const ImportSlot *slot = &g_array_index(slots, ImportSlot, i);
        uint64_t own = slot->found == slot->stand_in ? slot->definition : slot->found;
        bool is_due = are_wanted ? pages_hold(pages, slot->address, &own, sizeof own) ||
                                       pages_hold(pages, slot->address, &slot->definition, sizeof own)
                                 : pages_hold(pages, slot->address, &slot->stand_in, sizeof own);
        if (is_due)
            pages_change(pages, slot->address, are_wanted ? &slot->stand_in : &own, sizeof own);
        has_changed |= is_due;
    }
    return has_changed;
}
