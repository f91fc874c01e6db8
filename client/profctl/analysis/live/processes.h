/* Processes: which of the processes that live on this machine are part of a run. */
#pragma once

#include "schema/store/database.h"

/* The run that a process is or was part of. 0 with an error if none. */
int64_t processes_find_run(Database *database, int pid, GError **error);

/* The run's living processes that have the module loaded, with commas between, and their number. Those that descend
 * from another of them are counted but not listed. The caller frees the text, which is empty if there is none. */
char *processes_list_living(Database *database, int64_t run, const char *module, guint *count);
