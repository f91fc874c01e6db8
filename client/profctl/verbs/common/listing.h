/* Listing: prints a subject's rows, and the remarks that follow them. */
#pragma once

#include "client/profctl/analysis/question.h"
#include "client/profctl/output/render.h"

/* The two columns of a table for time off the cores, of which either may be left out. `source` is a table of all the
 * rows, or NULL if those have wall time only. */
typedef struct {
    TableColumn blocked, preempted;
} WaitColumns;
WaitColumns question_wait_columns(const Question *question, const char *source, const char *(*column_of)(TimeKind));
/* Left out if no row of `source` has a count. */
TableColumn question_calls_column(const Question *question, const char *source);

typedef struct {
    const char *noun;
    const TableColumn *columns;   /* those without a `column` are left out, as are times if the run has none */
    const char *rows;             /* a statement */
    const char *for_table;        /* more columns, which CSV and JSON do not get; may be NULL */
    const char *source;           /* a table of all the rows that there are */
    const char *if_any, *if_none; /* remarks; either may be NULL */
    const char *whole, *idle;     /* as RunTotals has them; either may be NULL */
    bool leaves_rows_out;         /* of the source, even below the limit */
    bool is_of_samples;           /* so that it has times even if the calls have none */
    bool has_no_totals;           /* so that remarks on totals do not apply */
    bool needs_no_hooks;          /* so that their absence is not remarked on */
    bool is_of_memory;            /* so that it does not matter how time was sampled */
} Listing;

/* Prints the rows, and then says on standard error what was left out and what is not exact. */
bool question_answer(const Question *question, const Listing *listing, GError **error);

/* Its parts, for a subject that prints by itself. The caller frees the columns. */
TableColumn *question_columns(const Question *question, const Listing *listing);
Renderer *question_renderer(const Question *question, const TableColumn *columns, sqlite3_stmt *shape);
Rendered question_print(const Question *question, const Listing *listing);
bool question_conclude(const Question *question, const Listing *listing, Rendered shown, int64_t count, GError **error);
