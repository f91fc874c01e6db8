/* What an ELF file says about code that has no symbol. */
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

bool code_map_is_linkage_table(Elf *elf, uint64_t address);

/* The file's bytes from `address` to the end of their section, or NULL. */
const uint8_t *code_map_bytes(Elf *elf, uint64_t address, size_t *size);
/* From the address of each slot that the loader fills with a symbol's address, to that symbol's name. */
GHashTable *code_map_imports(Elf *elf);
