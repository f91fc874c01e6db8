/* Print: a comparison's rows on standard output, and on standard error what a reader must know to trust them. */
#pragma once

#include "client/profctl/analysis/diff/gate.h"
#include "client/profctl/output/render.h"

enum { PRINT_USUAL_ROWS = -1 }; /* in a table the first that are notable, and else all */

/* At most `limit` functions, or for 0 all. They pass through a temporary table of A's database, which may be read-only.
 */
bool print_changes(const Diff *diff, int64_t limit, Format format, GError **error);
void print_summary(const Diff *diff);
void print_gate(const Diff *diff, const Gate *gate);
