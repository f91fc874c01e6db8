#include "client/profctl/output/export/llvm_sample.h"

LlvmSymbol llvm_sample_begin_symbol(FILE *output, sqlite3_stmt *row) {
    fprintf(output, "%s:%lld:%lld", sqlite3_column_text(row, 0), sqlite3_column_int64(row, 1),
            sqlite3_column_int64(row, 2));
    return (LlvmSymbol){output, -1};
}

void llvm_sample_add_line(LlvmSymbol *symbol, sqlite3_stmt *row) {
    int offset = sqlite3_column_int(row, 0);
    if (offset != symbol->offset)
        fprintf(symbol->output, "\n %d: %lld", offset, sqlite3_column_int64(row, 1));
    symbol->offset = offset;
    if (sqlite3_column_type(row, 2) != SQLITE_NULL)
        fprintf(symbol->output, " %s:%lld", sqlite3_column_text(row, 2), sqlite3_column_int64(row, 3));
}

void llvm_sample_end_symbol(LlvmSymbol *symbol) { fputc('\n', symbol->output); }
