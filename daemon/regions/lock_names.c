#include "daemon/regions/lock_names.h"

#include <string.h>

/* std::mutex::lock() says nothing about which lock it is. */
static bool is_library_code(const char *name, const char *file) {
    return !name || g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "__gthread") ||
           (file && (strstr(file, "/include/c++/") || g_str_has_prefix(file, "/usr/include/")));
}

static char *describe_place(const char *function, SourceLine line) {
    g_autofree char *file = line.file ? g_path_get_basename(line.file) : NULL;
    return file ? g_strdup_printf("in %s (%s:%d)", function, file, line.line) : g_strconcat("in ", function, NULL);
}

static char *describe_origin(Names *names, WireAddress site, const RunStack *stack) {
    Symbols *symbols = names_symbols(names, site);
    g_autoptr(GArray) located = symbols ? symbols_locate(symbols, wire_address_offset(site) - 1) : NULL;
    /* A library without hooks may only pass the call on for the program. */
    for (guint i = located && (symbols_call_hooks(symbols) || !stack) ? located->len : 0; i-- > 0;) {
        const Located *one = &g_array_index(located, Located, i);
        if (!is_library_code(one->name, one->line.file))
            return describe_place(one->name, one->line);
    }
    for (; stack && stack->function; stack = stack->parent)
        if (!is_library_code(stack->function->name, stack->function->defined_at.file))
            return describe_place(stack->function->name, (SourceLine){0});
    return g_strdup_printf("at %s+0x%lx", names_module(names, site), wire_address_offset(site));
}

RunLock *lock_names_find(Names *names, Run *run, const WireWaitKey *key, const RunStack *origin) {
    static const char *const verbs[] = {[WIRE_LOCK_MADE] = "made",
                                        [WIRE_LOCK_FIRST_TAKEN] = "first taken",
                                        [WIRE_LOCK_WAITED_FOR] = "first waited for"};
    Symbols *symbols = key->lock ? names_symbols(names, key->lock) : NULL;
    g_autofree char *variable = symbols ? symbols_variable_at(symbols, wire_address_offset(key->lock)) : NULL;
    if (variable) {
        g_autofree char *place =
            g_strdup_printf("%s+0x%lx", names_module(names, key->lock), wire_address_offset(key->lock));
        return measures_lock(run, variable, key->lock_kind, place);
    }
    if (!key->origin_site)
        return measures_lock(run, RUN_OTHER_LOCKS, key->lock_kind, "");
    g_autofree char *where = describe_origin(names, key->origin_site, origin);
    bool is_condition = key->lock_kind == WIRE_CONDITION && key->origin != WIRE_LOCK_MADE;
    g_autofree char *name = g_strdup_printf("%s %s %s", measures_kind_name(key->lock_kind),
                                            verbs[is_condition ? WIRE_LOCK_WAITED_FOR : key->origin], where);
    return measures_lock(run, name, key->lock_kind, "");
}
