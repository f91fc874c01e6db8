/* Holds a database to the rules for numbers, in audit.sql. */
#pragma once

#include <stdint.h>

/* What a hypervisor has taken from this machine so far. Switch records count that as running, and getrusage() does not.
 */
int64_t audit_stolen_ns(void);

/* A line for each breach, to be freed; NULL if the file is no database that profctl would read. */
char *audit_database(const char *path, int64_t stolen_ns);
