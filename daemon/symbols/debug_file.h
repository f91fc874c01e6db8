/* DebugFile: a file of debug information that libdw cannot read by itself, with its sections made plain. */
#pragma once

#include "daemon/symbols/sections.h"

#include <glib.h>

typedef struct {
    int fd;
    Elf *elf;
    GPtrArray *expanded; /* the sections that were compressed with zstd */
} DebugFile;

DebugFile *debug_file_open(const char *path); /* NULL if that is no regular file */
void debug_file_free(DebugFile *file);        /* accepts NULL */

Bytes debug_section(Elf *elf, const char *name); /* empty if there is none */
