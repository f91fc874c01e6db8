/* Spells a C++ function's full name from its debug information, in the demangler's style. g++ gives no mangled name to
 * a function that other files cannot call, such as a lambda, so once that is inlined it has only its last word. */
#pragma once

#include <elfutils/libdw.h>

/* The entry that a function's copies and its definition all refer back to. */
Dwarf_Die cxx_declaration_of(Dwarf_Die *function);
/* The entry that says where a function is written. For a lambda that is its class. */
Dwarf_Die cxx_source_of(Dwarf_Die *function);
/* NULL if the function is not C++, or is extern "C". The caller frees it. */
char *cxx_name_of(Dwarf_Die *function);
