/* Chrome's trace events, which Perfetto reads. The rows' names are JSON strings. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *output;
    bool has_events;
} Chrome;

Chrome chrome_begin(FILE *output);
void chrome_add_name(Chrome *chrome, sqlite3_stmt *row); /* name, pid, and a tid unless it is the process's name */
/* name, pid, tid, category, start_ns, duration_ns, and details as a JSON object */
void chrome_add_span(Chrome *chrome, sqlite3_stmt *row);
void chrome_end(Chrome *chrome);
