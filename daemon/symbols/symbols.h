/* Symbols: turns an address in a module into a function's name and a source line.
 * The caller owns a Symbols. File names are borrowed from it and last until symbols_free(), which accepts NULL.
 * One thread at a time, and never the loop's: a lookup may wait for the disk. */
#pragma once

#include "daemon/symbols/symbol_table.h"
#include "schema/model/run.h"

typedef struct Symbols Symbols;

/* Reads the ELF file `fd`, which it takes over. Separate debug files are looked for by build ID and around `path`.
 * NULL if the file is not the module that `wanted` describes. */
Symbols *symbols_open(int fd, const char *path, const WireModule *wanted);
void symbols_free(Symbols *symbols);
/* Gives the module the build ID of this file, or else its stamp. `elf` may be NULL. */
void symbols_identify(Elf *elf, int fd, WireModule *module);
WireFileStamp symbols_stamp(const Symbols *symbols);

/* The name of the function that starts at `address`, or NULL. The caller frees it. */
char *symbols_function_at(Symbols *symbols, uint64_t address, SourceLine *defined_at);
/* The file that was compiled, for a definition from this Symbols that is in another file; else NULL. */
const char *symbols_unit_of(const Symbols *symbols, SourceLine defined_at);
const char *symbols_symbol_at(const Symbols *symbols, uint64_t address); /* as the linker knows it; may be NULL */
/* The variable around `address`, or NULL. The caller frees it. */
char *symbols_variable_at(const Symbols *symbols, uint64_t address, uint64_t *offset);
/* An executable stands in for a library's function whose address it takes. Returns that symbol's name, or NULL. */
const char *symbols_import_at(const Symbols *symbols, uint64_t address);
bool symbols_find_export(const Symbols *symbols, const char *name, uint64_t inside, uint64_t *address);

#define LINKAGE_TABLE_NAME "[plt]"

typedef struct {
    char *name;         /* NULL if it has none */
    const char *symbol; /* may be NULL */
    uint64_t address;   /* where it starts; 0 if it is inlined, or that is unknown */
    uint64_t origin;    /* as a CodeScope's */
    SourceLine defined_at, line;
} Located;

/* Of Located: the function around any address, and then each that is inlined there. It owns the names. */
GArray *symbols_locate(Symbols *symbols, uint64_t address);
bool symbols_call_hooks(const Symbols *symbols);

/* For reading the code. These last as long as the Symbols. */
Elf *symbols_elf(const Symbols *symbols);
const SymbolTable *symbols_table(const Symbols *symbols);
Extents *symbols_extents(const Symbols *symbols);
bool symbols_are_of_go(const Symbols *symbols);
char *symbols_demangle(const char *symbol);
uint64_t symbols_function_around(const Symbols *symbols, uint64_t address); /* its start; 0 if unknown */
/* The debug entry of the function that starts at `address`, and that address as the debug file has it. */
bool symbols_function_entry(Symbols *symbols, uint64_t address, Dwarf_Die *function, Dwarf_Addr *start);
bool symbols_built_by_clang(Symbols *symbols, uint64_t address);

typedef struct {
    uint64_t address;
    SourceLine at;
    int column;
} LineRow;

GArray *symbols_line_rows(Symbols *symbols, uint64_t start, uint64_t end); /* of LineRow, within one function */

/* The line of the instruction before `return_address`. */
SourceLine symbols_call_place(Symbols *symbols, uint64_t return_address, int *column);
SourceLine symbols_call_line(Symbols *symbols, uint64_t return_address);
/* If the instruction before `return_address` belongs to an inlined function, gives the line that calls that. */
bool symbols_inlined_call_line(Symbols *symbols, uint64_t return_address, SourceLine *line);

typedef struct {
    uint64_t origin;  /* the same for all copies and pieces of one function in a unit; 0 if unknown */
    const char *name; /* as a CodeOwner's */
} CodeScope;

/* Of CodeScope: the function around the instruction before `return_address`, and then each that is inlined there.
 * It is empty without debug information. */
GArray *symbols_scopes(Symbols *symbols, uint64_t return_address);

/* The function that an instruction was written in, and the one whose machine code holds it.
 * The first two serve only to be compared, and are NULL if unknown. */
typedef struct {
    const void *function, *host;
    const char *name; /* without its class, namespace or parameters; may be NULL */
    bool is_inlined;
} CodeOwner;

/* Of the instruction before `return_address`, and of the call that was inlined to put that instruction there. */
CodeOwner symbols_owner(Symbols *symbols, uint64_t return_address);
CodeOwner symbols_owner_of_inlined_call(Symbols *symbols, uint64_t return_address);
/* Whether the host of that instruction may go on after its inlined calls were left without their exit hooks. */
bool symbols_can_skip_inlined_exits(Symbols *symbols, uint64_t return_address);
