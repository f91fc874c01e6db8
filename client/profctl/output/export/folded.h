/* Folded stacks, for flame graph tools: a line has the names with ; between them, a space and a number. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Folded Folded;
Folded *folded_begin(FILE *output);
void folded_add_frame(Folded *folded, sqlite3_stmt *row); /* id, name */
/* After all frames. The outermost comes first. */
void folded_add_stack(Folded *folded, const int64_t *frames, size_t depth, int64_t weight);
void folded_end(Folded *folded); /* and frees it */
