#include "daemon/symbols/demangle.h"

#include <dwarf.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it anew, and differently */
#include <libiberty/demangle.h>

char *demangle(const char *symbol) {
    return symbol && *symbol == '_' ? cplus_demangle(symbol, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI) : NULL;
}

const char *linkage_name_of(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_formstring(dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));
}
