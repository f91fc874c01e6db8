/* Lists of cores, as arrays of int that are the caller's. */
#pragma once

#include <glib.h>

GArray *cpus_parse(const char *list); /* as the kernel writes it: "0-3,8" */
/* A virtual machine may have hundreds more that are merely possible. */
GArray *cpus_online(void);
