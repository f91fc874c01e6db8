/* File system: what SQLite may rely on where a database lies. */
#pragma once

#include <stdbool.h>

/* False only for the kinds that are known to be one machine's own, so that an unknown one is used the safe way. */
bool file_system_is_remote(const char *path);
