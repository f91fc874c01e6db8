/* Units: amounts as people read them. The caller frees the texts. */
#pragma once

#include <glib.h>
#include <stdint.h>

char *format_duration(int64_t ns);      /* 1.24 ms */
char *format_bytes(int64_t bytes);      /* 1.24 MB, of 1,000,000 bytes each */
char *format_fraction(double fraction); /* 12.4%, or <0.1% */

static inline const char *plural(int64_t count) { return count == 1 ? "" : "s"; }
