/* SymbolTable: a module's function symbols, sorted. libdwfl's own look-up reads the whole table for each address. */
#pragma once

#include "daemon/symbols/extents.h"

#include <elfutils/libdwfl.h>
#include <glib.h>
#include <stdbool.h>

typedef struct {
    uint64_t address, size;
    const char *name; /* without a version, or the suffix of a compiler's clone */
    bool is_import, is_local;
    bool is_label; /* it had no size */
    bool is_clone; /* the compiler has made it from the function of this name */
    bool is_cold;  /* as a part that is only jumped to */
    bool is_rest;  /* as all but its first few instructions */
} Symbol;

typedef struct {
    GArray *symbols;
    GArray *variables; /* those that are large enough to hold a lock */
    GStringChunk *names;
    bool calls_hooks, has_shim;
} SymbolTable;

/* Addresses are the ELF file's, `bias` less than the module's. Names last as long as the table and the module. */
void symbol_table_read(SymbolTable *table, Dwfl_Module *module, GElf_Addr bias, Extents *extents);
void symbol_table_clear(SymbolTable *table);

/* Of several names for one function, these give the plainest. */
const Symbol *symbol_table_at(const SymbolTable *table, uint64_t address);
const Symbol *symbol_table_around(const SymbolTable *table, uint64_t address);
Extent symbol_table_gap_around(const SymbolTable *table, uint64_t address); /* of one that no symbol covers */
const Symbol *symbol_table_variable_around(const SymbolTable *table, uint64_t address);
bool symbol_table_is_also_named(const SymbolTable *table, const Symbol *symbol, const char *name);
