/* Finds the definition that one of the shim's stands in for. dlsym() would not do: before glibc 2.34 a program may lack
 * it, before 2.36 it gives a symbol's oldest version, and it may allocate or change what dlerror() says. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The default version in the next module that has one, else in the nearest earlier module, else NULL. */
void *next_symbol(const char *name);
/* These two look only in the modules after the shim, and only in the module that holds `address`. */
void *symbol_after_shim(const char *name);
void *symbol_beside(uintptr_t address, const char *name);
bool symbol_is_in(const struct dl_phdr_info *module, const char *name); /* in any version */
