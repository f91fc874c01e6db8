#include "daemon/regions/callers.h"

#include "daemon/symbols/hooked_code.h"

/* A hook this near to the start of its function is no inlined copy's. */
enum { FIRST_CALL_BYTES = 12, UNKNOWN_DEPTH = -1 };

static CodeIdentity identify(Names *names, WireAddress return_address, const GArray *scopes, guint depth) {
    Symbols *symbols = names_symbols(names, return_address);
    return (CodeIdentity){.module = names_run_module(names, return_address),
                          .address =
                              depth ? 0 : symbols_function_around(symbols, wire_address_offset(return_address) - 1),
                          .origin = scopes->len ? g_array_index(scopes, CodeScope, depth).origin : 0,
                          .is_inlined = depth > 0};
}

/* Which of the scopes at an entry hook is its function's. */
static int depth_of_hook(const GArray *scopes, WireAddress hook, const RunFunction *function) {
    int depth = (int)scopes->len - 1;
    if (scopes->len && wire_address_offset(hook) - function->address <= FIRST_CALL_BYTES)
        return 0;
    while (depth > 0 && !names_agree(g_array_index(scopes, CodeScope, depth).name, function))
        depth--;
    return depth;
}

void callers_note_hook(Names *names, Run *run, WireAddress hook, RunFunction *function) {
    Symbols *symbols = function->is_region ? NULL : names_symbols(names, hook);
    if (!symbols)
        return;
    g_autoptr(GArray) scopes = symbols_scopes(symbols, wire_address_offset(hook));
    int depth = depth_of_hook(scopes, hook, function);
    CodeIdentity code = identify(names, hook, scopes, depth == UNKNOWN_DEPTH ? 0 : (guint)depth);
    if (code.address == function->address ||
        (depth != UNKNOWN_DEPTH && names_agree(g_array_index(scopes, CodeScope, depth).name, function)))
        hooked_code_add(run, code, function);
}

/* Among the first `count` scopes. A call's line is that of the innermost code, with or without hooks, that makes it. */
static GArray *hooked_scopes(Names *names, Run *run, WireAddress return_address, const GArray *scopes, guint count) {
    GArray *callers = g_array_new(FALSE, FALSE, sizeof(Caller));
    g_autoptr(GArray) located = NULL;
    for (guint depth = 0; depth < count; depth++) {
        Caller caller = {.function = hooked_code_find(run, identify(names, return_address, scopes, depth))};
        if (!caller.function)
            continue;
        if (callers->len && !located)
            located = symbols_locate(names_symbols(names, return_address), wire_address_offset(return_address) - 1);
        if (callers->len && depth <= located->len)
            g_array_index(callers, Caller, callers->len - 1).line = g_array_index(located, Located, depth - 1).line;
        g_array_append_val(callers, caller);
    }
    return callers;
}

GArray *callers_at(Names *names, Run *run, WireAddress return_address) {
    /* A module without hooks is not worth reading. */
    Symbols *symbols = names_knows_module(names, return_address) ? names_symbols(names, return_address) : NULL;
    if (!symbols)
        return g_array_new(FALSE, FALSE, sizeof(Caller));
    g_autoptr(GArray) scopes = symbols_scopes(symbols, wire_address_offset(return_address));
    return hooked_scopes(names, run, return_address, scopes, MAX(scopes->len, 1));
}

GArray *callers_of_call(Names *names, Run *run, WireAddress hook, WireAddress site, const RunFunction *callee) {
    Symbols *symbols = names_symbols(names, hook);
    g_autoptr(GArray) scopes = symbols ? symbols_scopes(symbols, wire_address_offset(hook)) : NULL;
    if (!scopes || !scopes->len)
        return NULL;
    g_autoptr(GArray) around = hooked_scopes(names, run, hook, scopes, (guint)depth_of_hook(scopes, hook, callee));
    return around->len ? g_steal_pointer(&around) : callers_at(names, run, site);
}
