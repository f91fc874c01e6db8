/* ChosenMetric: what a verb shows of a run, a sum or a window: its time, or one of its metrics.
 *
 *     GOptionEntry entries[] = {METRIC_OPTION(&name), ...};
 *     ChosenMetric metric;
 *     if (metric_choose(database, run, name, &metric, error) && metric.name)
 *         database_query(database, sql_format("SELECT ... FROM %s", metric_rows(&metric, METRIC_OF_STACKS)));
 */
#pragma once

#include "schema/model/metrics.h"
#include "schema/store/database.h"

// clang-format off
#define METRIC_OPTION(name) \
    {"metric", 0, 0, G_OPTION_ARG_STRING, name, "Show this in place of time, such as allocated_bytes or page_faults", "NAME"}
// clang-format on

/* Its texts last as long as the program. */
typedef struct {
    const char *name, *unit; /* NULL for time, and then the rest is 0 */
    const char *event;       /* as it was sampled or imported; NULL for the metrics of a recorded heap */
    MetricRule rule;
    int64_t run, id;
    int64_t amount, error; /* of the whole run; a level's at the end */
    int64_t growth_id;     /* 0 unless it is a level in a window */
    int64_t growth;
    bool is_estimated;
    bool is_default;  /* it stands in for time in an imported run, which has none */
    bool has_callers; /* or else a function has no total */
    bool has_stacks;  /* or else only functions have amounts */
    bool adds_up;     /* false for a peak whose rows are of several processes */
} ChosenMetric;

/* Call it after run_choice_open(). A NULL `name` is the run's default, which is time unless it was imported in another
 * unit. An error lists the metrics that the run has. */
bool metric_choose(Database *database, int64_t run, const char *name, ChosenMetric *metric, GError **error);
ChosenMetric metric_default(Database *database, int64_t run);
ChosenMetric metric_find(Database *database, int64_t run, const char *name); /* with no name if the run lacks it */
GArray *metric_list(Database *database, int64_t run); /* of ChosenMetric, without time; the caller owns it */
bool metric_check_stacks(Database *database, const ChosenMetric *metric, GError **error); /* that it has callers */

typedef enum {
    /* run_id, function_id, function, module, file, line, calls, total_amount, self_amount, unit, total_error,
     * self_error */
    METRIC_OF_FUNCTIONS,
    /* run_id, stack_id, stack, calls, total_amount, self_amount, unit, parent_id, function_id, total_error, self_error.
     * A stack's parent is among them, and has a lower id. */
    METRIC_OF_STACKS,
    /* run_id, caller, callee, file, line, calls, total_amount, unit, caller_id, callee_id, edge_id, total_error.
     * In a window they have no call sites. */
    METRIC_OF_EDGES,
    /* run_id, file, line, function, self_amount, unit, function_id, self_error. A window has none. */
    METRIC_OF_LINES,
} MetricRows;

/* A subquery in brackets, without parameters. The errors are standard errors, and 0 where an amount is exact. With a
 * `growth_id` the rows also have total_growth, and but for edges self_growth, which may be negative. */
const char *metric_rows(const ChosenMetric *metric, MetricRows kind);

/* A remark on how much of it is in code without lines, which a list of lines leaves out. NULL if there is none. */
const char *metric_without_lines(Database *database, const ChosenMetric *metric);

bool metric_is_bytes(const ChosenMetric *metric);
char *metric_format(const ChosenMetric *metric, int64_t amount); /* 1.24 MB, or 1240 */
/* Appends "; " and what the figures are, with the run's whole amount and whatever a reader must know of them. */
void metric_describe(const ChosenMetric *metric, GString *remarks);
