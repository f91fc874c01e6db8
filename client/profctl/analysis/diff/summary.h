/* Summary: what is said about a comparison besides its rows, in the same words in the terminal and on the page.
 * The caller frees the texts. */
#pragma once

#include "client/profctl/analysis/diff/diff.h"

/* One sentence: whether the whole run changed, and which function changed most. */
char *summary_headline(const Diff *diff);
/* "runs 2, 6; run 4 is left out, ...", of side 0 or 1. The first runs are those that its figures are means of. */
char *summary_of_runs(const Diff *diff, int side);
char *summary_of_idle(const Diff *diff); /* the one line on idle time; NULL if none was left out */

/* Both are arrays of texts: what is missing from a side's runs, and what else a reader must know to trust the rows. */
GPtrArray *summary_of_gaps(const Diff *diff, int side);
GPtrArray *summary_caveats(const Diff *diff);
