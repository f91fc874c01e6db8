/* speedscope's own format: one profile of weighted samples, each of which is a stack. Call these in their order. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Speedscope Speedscope;
Speedscope *speedscope_begin(FILE *output);
/* The row's first column is its id, and the fifth a JSON object with its name, file and line. */
void speedscope_add_frame(Speedscope *speedscope, sqlite3_stmt *row);
/* The unit is "nanoseconds", "bytes" or "none". */
void speedscope_begin_stacks(Speedscope *speedscope, const char *unit, const char *title_json);
void speedscope_add_stack(Speedscope *speedscope, const int64_t *frames, size_t depth, int64_t weight);
void speedscope_begin_weights(Speedscope *speedscope);
void speedscope_add_weight(Speedscope *speedscope, int64_t weight); /* of the same stacks again */
void speedscope_end(Speedscope *speedscope);                        /* and frees it */
