/* GoTable: the table that Go's runtime keeps of its functions (.gopclntab), which stripping leaves in place. It has
 * their names, lines, inlined calls and frame sizes. Addresses are the ELF file's. One thread at a time. */
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct GoTable GoTable;

GoTable *go_table_open(Elf *elf); /* borrows it; NULL if it has no Go in it */
void go_table_free(GoTable *table);

/* The texts last as long as the Elf. A file may be NULL. */
typedef struct {
    const char *name;
    uint64_t start; /* 0 if it is inlined */
    const char *file;
    int line, first_line;
} GoCall;

/* Of GoCall: the function whose code is at an address, and then each that is inlined there.
 * NULL if that is not Go code, or `table` is NULL. */
GArray *go_table_calls(GoTable *table, uint64_t address);

typedef struct {
    uint32_t size; /* from the stack pointer to the return address */
    bool is_outermost, switches_stack;
} GoFrame;

bool go_table_frame(GoTable *table, uint64_t address, GoFrame *frame); /* accepts NULL */
