/* Confinement: what a program has forbidden itself, through seccomp or by turning the TSC off. The kernel may kill it
 * for a breach, so the shim asks here before each system call of its own. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

extern _Atomic bool confinement_limits_calls, confinement_forbids_clock;

/* Whether the call is harmless, which it also is if the kernel would only make it fail. */
bool confinement_allows(long number, const long arguments[6]);
bool confinement_lets_succeed(long number); /* with no arguments */
unsigned confinement_count_filters(void);   /* that this program has installed */

/* For seccomp/watch.c. A filter that could not be read or copied is NULL, and is taken to forbid everything. */
typedef struct Filter Filter;
struct sock_fprog;
Filter *confinement_copy_filter(const struct sock_fprog *given);
bool confinement_filter_lets_succeed(const Filter *filter, long number, const long arguments[6]);
void confinement_add_filter(Filter *filter);
void confinement_take_filter_back(Filter *filter);
void confinement_turn_clock_off(bool becomes_strict);
