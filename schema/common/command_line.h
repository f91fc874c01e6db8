/* A process's arguments as one text. */
#pragma once

#include <stddef.h>

/* `words` are each ended by NUL, but the last may have been cut short. Returns them as they would be typed to a shell,
 * or NULL if there are none. */
char *command_line_join(const char *words, size_t size);
