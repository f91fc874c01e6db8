/* What a live view asks about one function. Unknown numbers are NAN. The caller checks the database's error. */
#pragma once

#include "schema/store/database.h"

/* Its texts last as long as the program. */
typedef struct {
    int64_t id, run_id; /* 0 if there is no such function */
    const char *name;
    const char *module, *file; /* may be NULL */
    int line;                  /* 0 if unknown */
    bool is_estimated;
    double calls, p50_ns, p99_ns, max_ns;
    double timed_share; /* of the calls, which the percentiles rest on */
} LiveFunction;

LiveFunction live_function_read(Database *database, int64_t id);
/* Both give an id or 0: what stands for the function in another run, and the most called one with these names. */
int64_t live_function_in_run(Database *database, int64_t id, int64_t run);
int64_t live_function_called(Database *database, int64_t run, const char *module, const char *name);
/* Why a run that traces the function does not time it, to be freed. NULL if it does. */
char *live_function_why_untimed(Database *database, int64_t run, const char *name);
