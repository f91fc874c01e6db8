/* Scopes: finds the function, inlined or not, that DWARF puts an address in. Units are indexed when first needed.
 * libdw's own look-ups need .debug_aranges, which clang leaves out, and walk a whole unit each time. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

typedef struct Scopes Scopes;

Scopes *scopes_new(Dwarf *dwarf);
void scopes_free(Scopes *scopes);

bool scopes_find_unit(Scopes *scopes, Dwarf_Addr address, Dwarf_Die *unit);
/* With `innermost`, an inlined function if there is one; otherwise the function that hosts it. */
bool scopes_find_function(Scopes *scopes, Dwarf_Addr address, bool innermost, Dwarf_Die *function);
