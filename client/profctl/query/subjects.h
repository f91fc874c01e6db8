/* The questions that `profctl query` answers. Each prints its rows, and then says on standard error what it left out
 * and what is not exact. */
#pragma once

#include "client/profctl/query/render.h"
#include "client/profctl/query/window.h"

typedef struct {
    Database *database;
    FILE *output;
    Format format;
    int64_t run;      /* 0 for all, where a subject allows it */
    const char *sort; /* self, total or calls */
    int64_t limit;    /* negative for none */
    Window window;
} Question;

bool answer_top_functions(Question *question, GError **error);
bool answer_stacks(Question *question, GError **error);
bool answer_runs(Question *question, GError **error);
