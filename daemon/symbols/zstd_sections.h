/* Sections that are compressed with zstd, which elfutils reads only from 0.189 on, and only if it was built so. */
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdbool.h>

/* Makes each such section of a file that was opened with ELF_C_READ look to libelf and libdw as if it had never been
 * compressed. Returns the memory that holds them, to be freed after the Elf; it is empty if there were none. */
GPtrArray *zstd_sections_expand(Elf *elf);
bool zstd_sections_remain(Elf *elf); /* whether any is still compressed */
