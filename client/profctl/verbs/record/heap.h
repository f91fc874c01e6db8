/* The recorder's part in --heap. The command's shim does the rest, told by PROFD_HEAP. */
#pragma once

#include "schema/store/database.h"

/* Checks the option's value, or else an inherited one, and passes it on. */
bool heap_choose(const char *option, bool is_attaching, GError **error);
/* Once the run is stored: says in it if no process has recorded its allocations. */
void heap_note_if_missing(Database *reader, const char *database_path, int64_t run);
