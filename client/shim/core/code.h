/* Changing a module's code while no other thread can be in it. Call in a quiet section. */
#pragma once

#include "client/shim/core/system.h"

#include <link.h>

typedef struct {
    uintptr_t start, end;
} Span;

Span code_span(const struct dl_phdr_info *module); /* from its first loaded segment to the end of its last */
const ElfW(Phdr) * code_segment_around(const struct dl_phdr_info *module, uintptr_t address); /* may be NULL */
bool code_protect(const struct dl_phdr_info *module, bool is_writable);
/* Maps writable memory that a 32-bit distance reaches from all of the module; 0 if there is none. */
uintptr_t code_reserve_near(Span module, size_t size);
