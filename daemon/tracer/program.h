/* Looks at a command before it runs: whether it can be traced, and whether the patterns match in it or its libraries.
 */
#pragma once

#include "daemon/tracer/choices.h"

/* Fails only if a pattern cannot match later either. What else is amiss is said on standard error. */
bool program_check(const char *path, Choices *choices, GError **error);
