/* Census: says which of the machine's processes are worth a look, at next to no cost while none starts.
 *
 * Nothing tells an ordinary user of an exec, a new title or a move to another cgroup. Most come early in a process's
 * life, so it is looked at in each of its first few rounds in which it has run. After that the processes take turns.
 * One thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Census Census;

typedef struct {
    uint32_t pid;
    bool is_new; /* since the round before */
} CensusEntry;

Census *census_new(void);
void census_free(Census *census);
GArray *census_next_round(Census *census, bool takes_all); /* of CensusEntry */
