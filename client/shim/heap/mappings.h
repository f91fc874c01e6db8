/* Counts the program's anonymous mappings, each of them, and apart from the heap. All three keep errno. */
#pragma once

#include "client/shim/heap/backtrace.h"

/* Whatever was there before is gone. */
void profshim_note_mapping(uintptr_t start, size_t size, bool is_anonymous, const WrapperFrame *from);
/* Call before the kernel, which may then give the range to another thread. Returns the site of its start, or NULL. */
WireHeapSite *profshim_note_unmapping(uintptr_t start, size_t size);
void profshim_undo_unmapping(uintptr_t start, size_t size, WireHeapSite *site);
