/* Works out who a process is: its run, its ancestors, its daemon's socket and its clock. Quiet sections only. */
#pragma once

#include "schema/wire/region.h"

#include <stdbool.h>
#include <stddef.h>

/* `inherited` is the identity of the process's parent or of its own earlier region, or NULL in a fresh program.
 * False if the process must not be profiled: it is setuid, or nothing says where profd would be. */
bool identity_describe(WireIdentity *identity, const WireIdentity *inherited);
bool identity_describe_visited(WireIdentity *identity); /* for the tracer, whatever the environment says */

/* These two look only at the environment as it is now, which is cheap. */
const char *identity_find_variable(const char *name); /* NULL if it is unset or empty */
bool identity_find_socket(char *path, size_t size);   /* appends to `path` */

/* The same for the environment of a program that is about to start, which may be NULL. */
const char *identity_variable_in(char **environment, const char *name);
bool identity_socket_in(char **environment, char *path, size_t size);
