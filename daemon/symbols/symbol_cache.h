/* SymbolCache: finds each build's file, and keeps its Symbols for as long as they are being used. One thread. */
#pragma once

#include "daemon/symbols/symbols.h"

typedef struct SymbolCache SymbolCache;

SymbolCache *symbol_cache_new(void);
void symbol_cache_free(SymbolCache *cache);

/* The build ID in hexadecimal, or what stands in for one. */
char *symbol_cache_key(const WireModule *module);
/* Tries `sent_fd` (or -1), which stays the caller's, then the file as process `pid` (or 0) sees it, then its path.
 * NULL if none is the right build. The result lasts until symbol_cache_expire(). */
Symbols *symbol_cache_open(SymbolCache *cache, const WireModule *module, int sent_fd, int pid);
/* The kernel's function at that address, or NULL. It lasts as long. */
const char *symbol_cache_kernel_function(SymbolCache *cache, uint64_t address);
/* Frees what has not been used for a while; returns whether there was any. */
bool symbol_cache_expire(SymbolCache *cache);
