#include "daemon/symbols/landing.h"

#include <dwarf.h>
#include <glib.h>
#include <string.h>

enum { DEEPEST = 64 };

typedef struct {
    bool are_described, one_returns_twice;
} Calls;

static bool returns_twice(Dwarf_Die *call) {
    Dwarf_Attribute attribute;
    Dwarf_Die callee;
    unsigned origin = dwarf_tag(call) == DW_TAG_call_site ? DW_AT_call_origin : DW_AT_abstract_origin;
    const char *name = dwarf_formref_die(dwarf_attr(call, origin, &attribute), &callee) ? dwarf_diename(&callee) : NULL;
    return name && (strstr(name, "setjmp") || g_str_equal(name, "vfork") || g_str_equal(name, "getcontext"));
}

static void survey(Dwarf_Die *parent, int depth, Calls *calls) {
    Dwarf_Die die;
    for (int end = depth < DEEPEST ? dwarf_child(parent, &die) : 1; !end; end = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_call_site || dwarf_tag(&die) == DW_TAG_GNU_call_site) {
            calls->are_described = true;
            calls->one_returns_twice |= returns_twice(&die);
        } else {
            survey(&die, depth + 1, calls);
        }
    }
}

/* gcc's exceptions run the exit hooks, which leaves setjmp and its like. clang's do not. */
bool landing_is_possible(Dwarf_Die *function) {
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_diecu(function, &unit, NULL, NULL)
                               ? dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute))
                               : NULL;
    if (!producer || !g_str_has_prefix(producer, "GNU "))
        return true;
    Calls calls = {0};
    survey(function, 0, &calls);
    return calls.one_returns_twice || !calls.are_described;
}
