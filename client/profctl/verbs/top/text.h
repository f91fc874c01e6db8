/* Text: makes names safe for a terminal and fits them to its columns. Results are the caller's to free. */
#pragma once

#include "schema/common/name_fit.h"

/* Escapes whatever would move the cursor or reorder the line. The next two take only such text. */
char *text_printable(const char *text);
int text_width(const char *text);
size_t text_bytes_within(const char *text, int width);

/* Both make a text printable and no wider than that. The first leaves out the middle, since both ends tell texts apart.
 * The second does so only to what name_fit() has left too long, since a line here cannot wrap. */
char *text_fit(const char *raw, int width);
char *text_fit_name(const NameSet *others, const char *name, int width);
