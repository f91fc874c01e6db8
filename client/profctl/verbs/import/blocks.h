/* Blocks: the counted places of an imported file, summed over its appended runs, and the line counts that follow. */
#pragma once

#include "client/profctl/verbs/import/import.h"

#define SQL_KNOWN(number) ((number) ? SQL_INT(number) : SQL_NULL)

typedef struct {
    RunFunction *function;
    uint64_t address; /* tells it apart within the function */
    SourceLine at;    /* its file is from run_text() */
    int column;       /* from 1; 0 if unknown */
    int64_t count;
} ImportedBlock;

GHashTable *blocks_new(void);
/* Adds its count to the block with that function and address, which it returns. */
ImportedBlock *blocks_add(Import *import, GHashTable *blocks, ImportedBlock block);
/* A line's count is the highest of its blocks'. */
void blocks_store(Run *run, GHashTable *blocks);
