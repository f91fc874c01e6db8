/* The flags that a program is built with to be profiled. */
#pragma once

#include "schema/common/error.h"

typedef struct {
    const char *compiler; /* NULL for flags that suit any */
    gboolean counts_blocks, counts_inlined;
    gboolean to_compile, to_link; /* neither is both */
} Wishes;

char *flags_for(const Wishes *wishes, GError **error);
