/* Finds the definition of a struct that one unit only declares, in the module's other units. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Replaces the declaration. False if there is none, or if several of that name differ. */
bool definitions_find(Dwarf *dwarf, Dwarf_Die *type);
