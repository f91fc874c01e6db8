/* Makes a command fit a table. */
#pragma once

#include <stddef.h>

/* At most `width` bytes, with ... for what is left out. The program and the files that it was given stay longest, since
 * those tell a compiler's runs apart. The caller frees it. */
char *command_text_shorten(const char *command, size_t width);
