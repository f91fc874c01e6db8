#include "daemon/symbols/hooked_code.h"

typedef enum { BY_ADDRESS, BY_ORIGIN, BY_INLINED_ORIGIN } KeyKind;

typedef struct {
    const RunModule *module;
    KeyKind kind;
    uint64_t number;
    RunFunction *function;
} Entry;

static guint hash_entry(const void *key) { return run_hash(((const Entry *)key)->number, ((const Entry *)key)->kind); }

static gboolean same_entry(const void *one, const void *other) {
    const Entry *a = one, *b = other;
    return a->module == b->module && a->kind == b->kind && a->number == b->number;
}

static void add(GHashTable *table, Entry entry) {
    if (entry.number)
        run_find_or_copy(table, &entry, sizeof entry);
}

void hooked_code_add(Run *run, CodeIdentity code, RunFunction *function) {
    if (!run->code.hooked)
        run->code.hooked = g_hash_table_new_full(hash_entry, same_entry, g_free, NULL);
    GHashTable *table = run->code.hooked;
    add(table, (Entry){code.module, BY_ADDRESS, code.address, function});
    add(table, (Entry){code.module, code.is_inlined ? BY_INLINED_ORIGIN : BY_ORIGIN, code.origin, function});
}

RunFunction *hooked_code_find(Run *run, CodeIdentity code) {
    GHashTable *table = run->code.hooked;
    const Entry *found = NULL;
    for (KeyKind kind = code.is_inlined ? BY_INLINED_ORIGIN : BY_ADDRESS; table && !found && kind <= BY_INLINED_ORIGIN;
         kind++)
        found = g_hash_table_lookup(table,
                                    &(Entry){code.module, kind, kind == BY_ADDRESS ? code.address : code.origin, NULL});
    return found ? found->function : NULL;
}
