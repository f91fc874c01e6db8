/* SplitUnits: finds the rest of a unit that was compiled with -gsplit-dwarf, in its .dwo file or in the module's .dwp
 * package. libdw reads packages only from 0.191 on, and neither kind if zstd compressed it. One thread at a time. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

typedef struct SplitUnits SplitUnits;

SplitUnits *split_units_new(const char *module_path);
void split_units_free(SplitUnits *units);

/* False if `skeleton` is a whole unit, or its rest is not to be found. `unit` lasts as long as the SplitUnits.
 * libdw does not know that the two belong together: files and the base of address ranges are the skeleton's. */
bool split_units_find(SplitUnits *units, Dwarf_Die *skeleton, Dwarf_Die *unit);
