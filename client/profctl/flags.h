/* The flags that give a program hooks and link it with the shim. */
#pragma once

#include "schema/error.h"

/* `compiler` is a command, or NULL for flags that gcc and clang both take. */
char *flags_for(const char *compiler, bool counts_blocks, GError **error);
