/* The seccomp filters that were installed before this program's exec, which no process can read. What they punish is
 * known from the shim that saw them installed, or else found out by a short-lived child that tries each call. */
#pragma once

#include <stdbool.h>

/* Keeps errno. The first question about a call that the loader does not make itself finds out for all. */
bool inherited_filters_allow(long number);
/* Tells a program that is about to start of this one's filters. */
void inherited_filters_pass_on(char **environment);
