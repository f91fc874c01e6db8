/* Leaks: the stacks of a run whose live bytes keep growing, by the rule of growth.h. */
#pragma once

#include "client/profctl/analysis/window.h"
#include "schema/store/database.h"

typedef struct {
    int64_t stack_id;     /* in the file. If `stack_count` is above 1, the one that grew most. */
    unsigned stack_count; /* that end in the same function, and grow only when taken together */
    int64_t first_bytes, last_bytes, duration_ns;
    double bytes_per_s;
    bool is_estimated;
} Leak;

/* Of Leak, and not ranked. `run` is an id in the file, and `metric` the name of a level in bytes. A stack whose
 * growth is less than `least_bytes` is left out. */
GArray *leaks_find(Database *database, int64_t run, const char *metric, Window window, int64_t least_bytes);
