/* Totals: a run's functions, stacks, edges, modules or threads as rows, cut down to the chosen threads, and with their
 * idle time and their shares of one whole. Every list that shows a share takes it from here. */
#pragma once

#include "client/profctl/analysis/question.h"

typedef enum {
    /* The columns of function_stats or stack_stats, and then idle_total_ns, idle_self_ns, work_total_ns, work_self_ns,
     * total_share and self_share. For a metric those of metric_rows(), and the shares. So too for the next two. */
    TOTALS_OF_FUNCTIONS,
    TOTALS_OF_STACKS,
    TOTALS_OF_EDGES, /* of call_edges, which has no self time */
    /* run_id, module, functions, calls, and the sums of its functions' self figures */
    TOTALS_OF_MODULES,
    TOTALS_OF_THREADS, /* has no rows of its own, but see totals_of_threads() */
    TOTALS_OF_TREE,    /* has no rows, but all stacks in `tree` */
} TotalsKind;

/* Its texts last as long as the program. */
typedef struct {
    const char *rows;       /* a table, without the rows that have nothing of the chosen time */
    int64_t whole;          /* of which the shares are; 0 if there are none */
    const char *whole_text; /* "~1.20 s of work", or NULL */
    const char *idle_text;  /* the idle time that work leaves out, or NULL */
    StackTree *tree;        /* with idle time marked; NULL for the rows of a metric */
} RunTotals;

/* Call question_settle_sort() first. Fails if the chosen threads' part is not stored. */
bool totals_open(RunTotals *totals, const Question *question, TotalsKind kind, GError **error);
void totals_clear(RunTotals *totals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunTotals, totals_clear)

/* The rows of all functions, beside totals of another kind that are of all threads. */
const char *totals_of_functions(const RunTotals *totals, const Question *question);
/* Adds idle_total_ns, work_total_ns and total_share to a table like thread_stats. Where the filter chooses functions,
 * its total_ns is their self time. */
const char *totals_of_threads(const RunTotals *totals, const Question *question, const char *threads);

bool totals_lists_all(const Question *question); /* also the rows that have nothing of the chosen time */
/* The column that has the chosen time or metric. `part` is "total" or "self". */
const char *totals_figure(const Question *question, const char *part);
/* Conditions on a row, for whether that figure is an estimate. */
const char *totals_total_is_estimated(const Question *question);
const char *totals_self_is_estimated(const Question *question);
