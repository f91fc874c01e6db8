/* What an ELF file says about code that has no symbol. */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

/* Where the function around `address` starts, by the index of unwind tables that even a stripped file has. 0 if
 * unknown. */
uint64_t code_map_function_start(Elf *elf, uint64_t address);
bool code_map_is_linkage_table(Elf *elf, uint64_t address);
