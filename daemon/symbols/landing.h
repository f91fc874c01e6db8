/* Tells from DWARF whether control can land in a function and pass over the exit hooks of the calls that it has open.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* False only if that is known to be impossible. */
bool landing_is_possible(Dwarf_Die *function);
