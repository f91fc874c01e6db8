/* Excerpt: a stretch of a source file, and what a run has measured on its lines. */
#pragma once

#include "client/profctl/analysis/metric.h"
#include "client/profctl/analysis/source/source.h"

typedef struct {
    const char *file; /* as the run names it; lasts as long as the program */
    int first, last;
    const char *functions; /* the ids of those that it is of, as in "3,4"; NULL for a whole file */
} Excerpt;

/* Both give arrays of Excerpt, which may be empty. The first takes the end of a path, or NULL for every file. */
GArray *excerpts_of_files(Database *database, int64_t run, const ChosenMetric *metric, const char *path);
GArray *excerpts_of_functions(Database *database, int64_t run, const GArray *ids);

Excerpt excerpt_of_function(Database *database, int64_t run, int64_t id); /* its file is NULL if that is not known */

/* A row for each line: run_id, file, line, count, branches, samples, cpu_ns, text, self_ns, others_cpu_ns. `branches`
 * has taken/all for each, as in "7/10 6/7". The last column is what the line's code adds to the self time of other
 * functions, as when it was inlined into them. Last come rows without a line, whose text says what they hold, so that
 * the rows sum to the functions' self time. With `marks_blocks`, each block's count stands in the text before its
 * column.
 *
 * A metric has self_amount and self_error in the place of samples and cpu_ns. After the text come callee_amount and
 * callee_error, for the functions that the line calls, and others_amount. */
sqlite3_stmt *excerpt_rows(Database *database, int64_t run, const ChosenMetric *metric, const Excerpt *excerpt,
                           const Source *source, bool marks_blocks);
enum { EXCERPT_LINE = 2, EXCERPT_COUNT, EXCERPT_BRANCHES, EXCERPT_SAMPLES, EXCERPT_CPU_NS, EXCERPT_TEXT };
enum { EXCERPT_SELF_NS = EXCERPT_TEXT + 1, EXCERPT_OTHERS_NS };
enum {
    EXCERPT_AMOUNT = EXCERPT_SAMPLES,
    EXCERPT_ERROR,
    EXCERPT_CALLEE_AMOUNT = EXCERPT_TEXT + 1,
    EXCERPT_CALLEE_ERROR,
    EXCERPT_OTHERS_AMOUNT
};

bool excerpt_outruns(Database *database, int64_t run, const Excerpt *excerpt, const Source *source);
