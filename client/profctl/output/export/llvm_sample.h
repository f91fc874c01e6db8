/* LLVM's text sample profile, for clang -fprofile-sample-use: `symbol:total:entries`, and then for each line
 * ` offset: count callee:calls...`, where the offset counts from the function's own line. */
#pragma once

#include <sqlite3.h>
#include <stdio.h>

typedef struct {
    FILE *output;
    int offset; /* of the line that is being written, or -1 */
} LlvmSymbol;

LlvmSymbol llvm_sample_begin_symbol(FILE *output, sqlite3_stmt *row); /* symbol, total, entries */
/* offset, count, callee or NULL, calls. A line with several callees is several rows that follow each other. */
void llvm_sample_add_line(LlvmSymbol *symbol, sqlite3_stmt *row);
void llvm_sample_end_symbol(LlvmSymbol *symbol);
