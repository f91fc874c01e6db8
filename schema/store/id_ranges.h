#pragma once

#include <glib.h>

/* Rising ids, of int64_t, as in "1-3,5". A long list ends with "and 20 more". */
char *id_ranges(const GArray *runs);
