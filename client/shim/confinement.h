/* Confinement: what a program has forbidden itself, through seccomp or by turning the TSC off. The kernel may kill it
 * for a breach, so the shim watches prctl() and syscall(), and asks here before each system call of its own. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

extern _Atomic bool confinement_limits_calls, confinement_forbids_clock;

/* Whether the call is harmless, which it also is if the kernel would only make it fail. */
bool confinement_allows(long number, const long arguments[6]);
bool confinement_lets_succeed(long number); /* with no arguments */
unsigned confinement_count_filters(void);   /* that this program has installed */
