/* A compiler may drop a result that no caller uses, and DWARF does not say so. These read the machine code for signs
 * that it has not. `number` is DWARF's for the register that would hold the result. */
#pragma once

#include "daemon/symbols/symbol_table.h"

/* Some caller reads the register straight after the call, or else the function is only called through pointers. */
bool result_is_used(Elf *elf, const Symbol *function, unsigned number);
/* gcc's callers may keep a value of their own in a register that the function never writes. */
bool result_is_written(Elf *elf, const Symbol *function, unsigned number);
