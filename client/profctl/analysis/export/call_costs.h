/* Call costs: each function's own time or amount, and that of its calls by line. */
#pragma once

#include "client/profctl/analysis/export/subject.h"

typedef struct {
    int64_t of_functions;
    int64_t of_hooks; /* which is in the cost of calls, but in no function's own */
} CallCosts;

/* Once for a connection, before the others. */
CallCosts call_costs_gather(const ExportSubject *subject);
/* Rows of a function's id, module, file, name and line, and its own cost. */
sqlite3_stmt *call_costs_functions(const ExportSubject *subject);
/* The same for each call site in a function, of the callee and the calls' cost; then the calls, and the site's line. */
sqlite3_stmt *call_costs_calls(const ExportSubject *subject, int64_t caller_id);
