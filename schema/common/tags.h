/* A run's tags as text: NAME=VALUE, with commas between. Of two with one name, the later holds. */
#pragma once

#include "schema/common/error.h"

typedef struct {
    char *name, *value;
} Tag;

/* Of Tag; the caller owns it. What is no tag is left out, and the error says so. `list` may be NULL. */
GArray *tags_parse(const char *list, GError **error);
/* Whether a run can be given these. */
bool tags_check(const char *list, GError **error);
