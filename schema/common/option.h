/* Option: reads the values that several verbs take. `given` is NULL for an option that was left out. */
#pragma once

#include "schema/common/error.h"

#include <stdint.h>

/* Finds the index in `names`, which end with NULL. The default is the first. */
bool option_choice(const char *option, const char *given, const char *const *names, int *choice, GError **error);

/* These leave the number as it is unless one is given. */
bool option_limit(const char *option, const char *given, const char *noun, int64_t *limit,
                  GError **error); /* 0 or more */
bool option_pid(const char *given, int64_t *pid, GError **error);
