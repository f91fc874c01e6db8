/* Feedback: what a compiler wants to know of each symbol: its entries, the counts of its lines, and whom they call.
 * A line is an offset from the function's own. Static functions of one name are summed, since clang merges them too. */
#pragma once

#include "client/profctl/analysis/export/subject.h"

/* Once for a connection, before the others. Takes line counts, or else samples, and remarks on what is lost. */
bool feedback_gather(const ExportSubject *subject, GError **error);
/* Rows of a symbol, the sum of its counts, and its entries. */
sqlite3_stmt *feedback_symbols(const ExportSubject *subject);
/* Rows of an offset, its count, a callee's symbol and its calls: one for each callee, or one without a callee. */
sqlite3_stmt *feedback_lines(const ExportSubject *subject, const char *symbol);
