/* Filter: the functions and threads that --match, --module, --thread and -p choose. All zero chooses everything. */
#pragma once

#include "schema/store/database.h"

typedef struct {
    const char *pattern, *module, *thread; /* each may be NULL */
    int64_t pid;                           /* 0 for any */

    /* Set by filter_resolve(). */
    const char *thread_ids; /* "3,4"; NULL if no thread is left out */
    int64_t threads, partial_threads;
} Filter;

/* Finds them in the run. Fails if it has no such module, process or thread. */
bool filter_resolve(Filter *filter, Database *database, int64_t run, GError **error);
bool filter_is_set(const Filter *filter);
bool filter_chooses_functions(const Filter *filter);

/* Conditions on a column of function ids, and on one of thread ids. They last as long as the program. */
const char *filter_functions(const Filter *filter, const char *column);
const char *filter_threads(const Filter *filter, const char *column);
/* Of int64_t, which the caller owns; NULL if no function is left out. */
GArray *filter_function_ids(const Filter *filter, Database *database);

void filter_describe(const Filter *filter, GString *remarks); /* appends each part after "; " */
