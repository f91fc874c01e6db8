/* A small ELF file, made in memory from machine code and data that are written down. */
#pragma once

#include "schema/wire/plan.h"

#include <elf.h>
#include <glib.h>
#include <stdbool.h>

enum { MADE_FUNCTIONS = 32, MADE_CODE_BYTES = 2048, MADE_DATA_BYTES = 512 };

/* An address is an offset plus MADE_BASE. The code lies across the end of a page. */
typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    Elf64_Shdr sections[6];
    Elf64_Sym symbols[MADE_FUNCTIONS + 1];
    char names[256];
    uint8_t unwind_table[32 + MADE_FUNCTIONS * 24];
    uint8_t data[MADE_DATA_BYTES];
    uint8_t gap[1024];
    uint8_t code[MADE_CODE_BYTES];
} MadeModule;

enum {
    MADE_BASE = 0x400000,
    MADE_DATA = MADE_BASE + offsetof(MadeModule, data),
    MADE_CODE = MADE_BASE + offsetof(MadeModule, code),
};

void made_module_begin(MadeModule *module, bool has_fixed_place);
/* Offsets count from the code's start. Without a name it has only an unwind table, which says that it has no frame. */
void made_module_add_function(MadeModule *module, const char *name, uint32_t start, uint32_t end);
GBytes *made_module_plan(const MadeModule *module); /* NULL if it is refused */
