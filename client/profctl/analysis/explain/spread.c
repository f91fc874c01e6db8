#include "client/profctl/analysis/explain/spread.h"

#include "client/profctl/analysis/explain/spread.sql.h"

Spread spread_read(const Program *program, const TreeFunction *function) {
    Spread spread = {0};
    sqlite3_stmt *row = database_query(program->database, sql_buckets, sql_named(":function", SQL_INT(function->id)));
    while (database_next_row(program->database, row)) {
        int64_t middle_ns = sqlite3_column_int64(row, 0), calls = sqlite3_column_int64(row, 1);
        spread.calls += sqlite3_column_int(row, 2) ? 0 : calls;
        spread.typical_ns = sqlite3_column_int64(row, 3);
        spread.slow_ns = sqlite3_column_int64(row, 4);
        spread.max_ns = sqlite3_column_int64(row, 5);
        spread.is_partial = sqlite3_column_int(row, 6);
        if (middle_ns < spread.slow_ns)
            continue;
        spread.slow_calls += calls;
        spread.excess_ns[spread_octave(middle_ns)] += (double)calls * (double)(middle_ns - spread.typical_ns);
    }
    return spread;
}
