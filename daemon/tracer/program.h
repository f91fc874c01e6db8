/* Looks at a command before it runs: whether it can be traced, and whether the patterns match in it or its libraries.
 */
#pragma once

#include "daemon/tracer/choices.h"

/* Fails for a capture that makes no sense, and if there is nothing to trace now or later. What else is amiss is said on
 * standard error. */
bool program_check(const char *path, Choices *choices, GError **error);
