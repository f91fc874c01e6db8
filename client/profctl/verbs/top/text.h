/* Text: makes names safe for a terminal and fits them to its columns. Results are the caller's to free. */
#pragma once

#include <glib.h>

/* Escapes whatever would move the cursor or reorder the line. The others take only such text. */
char *text_printable(const char *text);
int text_width(const char *text);
size_t text_bytes_within(const char *text, int width);
/* Leaves out a C++ name's innermost brackets first, and then its middle, since both ends tell names apart. */
char *text_shorten_name(const char *name, int width);
