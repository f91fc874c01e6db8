/* From the names that the linker knows to those of the source, for C++ and for both of Rust's manglings. */
#pragma once

#include <elfutils/libdw.h>

/* NULL if `symbol` is NULL or not mangled. The caller frees it. Rust's hashes are left out. */
char *demangle(const char *symbol);
const char *linkage_name_of(Dwarf_Die *function); /* may be NULL */
