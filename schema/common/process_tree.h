/* Lists processes and threads that are running, from /proc. Each list is of uint32_t, and the caller's. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The roots and then their descendants, parents first and each once. */
GArray *process_tree(const GArray *roots);
GArray *process_threads(uint32_t pid);
GArray *process_list(void);
uint32_t process_newest_pid(void); /* of a process or a thread; 0 if unknown */
