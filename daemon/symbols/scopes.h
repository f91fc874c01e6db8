/* Scopes: finds the function, inlined or not, that DWARF puts an address in. Units are indexed when first needed.
 * libdw's own look-ups need .debug_aranges, which clang leaves out, and walk a whole unit each time. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

typedef struct Scopes Scopes;

Scopes *scopes_new(Dwarf *dwarf, const char *module_path); /* `dwarf` may be NULL */
void scopes_free(Scopes *scopes);

bool scopes_find_unit(Scopes *scopes, Dwarf_Addr address, Dwarf_Die *unit);
/* The unit whose table of files an attribute refers to. */
bool scopes_find_files_unit(Scopes *scopes, const Dwarf_Attribute *attribute, Dwarf_Die *unit);
/* An address in the copy that is not inlined of a function that is inlined at `address`, or 0 if its unit has none. */
Dwarf_Addr scopes_find_own_code(Scopes *scopes, Dwarf_Addr address, Dwarf_Die *inlined);

/* Of Dwarf_Die: the function whose code is at an address, and then each that is inlined there. It may be empty. */
GArray *scopes_find_all(Scopes *scopes, Dwarf_Addr address);

/* The functions whose code is at an address. All three are one if nothing is inlined there. */
typedef struct {
    Dwarf_Die innermost, next_out, host;
} Nesting;

bool scopes_find_nesting(Scopes *scopes, Dwarf_Addr address, Nesting *nesting);
