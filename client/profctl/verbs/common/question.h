/* Question: what the user asked of a subject, and the steps that all subjects share. */
#pragma once

#include "client/profctl/analysis/filter.h"
#include "client/profctl/analysis/metric.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/times.h"
#include "client/profctl/output/render.h"

typedef enum {
    SORT_DEFAULT,
    SORT_SELF,
    SORT_TOTAL,
    SORT_CALLS,
    SORT_GROWTH,
    SORT_P50,
    SORT_P99,
    SORT_MAX,
    SORT_COUNT,
    SORT_SOURCE,
    SORT_ALLOCATED,
    SORT_ALLOCATIONS,
    SORT_PEAK,
    SORT_LIVE,
} Sort;

typedef struct {
    Database *database;
    FILE *output;
    Format format;
    int64_t run;   /* 0 for all, where a subject allows it */
    int64_t limit; /* negative for none */
    int64_t depth; /* 0 for any */
    Sort sort;
    TimeKind time;
    ChosenMetric metric; /* time, unless the subject takes a metric */
    bool splits_inlined, wants_buckets, wants_unexecuted;
    bool is_limit_given;
    int64_t least_sampled_ns; /* rankings leave out a function without counts that has less self time */
    const char *by;           /* "host" or a tag's name; may be NULL */
    const char *event;        /* may be NULL */
    const GArray *functions;  /* the ids that FUNCTION names; NULL without one */
    Filter filter;
    bool has_window;            /* so that the run is RUN_SUM, and holds what was done in it */
    const RunChoice *choice;    /* as the options have it */
    const char *named_database; /* that another command would need --db for; may be NULL */
} Question;

/* `sql` may use the options as parameters of their own names: :run, :limit, :match, :thread, :pid and :event. */
sqlite3_stmt *question_ask(const Question *question, const char *sql);
int64_t question_count(const Question *question, const char *sql);
bool question_is_sampled(const Question *question);
bool question_is_timed(const Question *question);
bool question_needs_times(const Question *question, GError **error); /* fails if calls were only counted */
/* Fills in the default, which for a run without times or a metric is calls. Fails if the run lacks what is asked for.
 */
bool question_settle_sort(Question *question, Sort usual, GError **error);
/* The two columns of a table for time off the cores, of which either may be left out. `source` is a table of all the
 * rows, or NULL if those have wall time only. */
typedef struct {
    TableColumn blocked, preempted;
} WaitColumns;
WaitColumns question_wait_columns(const Question *question, const char *source, const char *(*column_of)(TimeKind));
/* A condition: that the column has one of the ids that FUNCTION names, if there is a FUNCTION. */
const char *question_functions(const Question *question, const char *column);

typedef struct {
    const char *noun;
    const TableColumn *columns;   /* those without a `column` are left out, as are times if the run has none */
    const char *rows;             /* a statement */
    const char *source;           /* a table of all the rows that there are */
    const char *if_any, *if_none; /* remarks; either may be NULL */
    bool is_of_samples;           /* so that it has times even if the calls have none */
    bool has_no_totals;           /* so that remarks on totals do not apply */
    bool needs_no_hooks;          /* so that their absence is not remarked on */
    bool is_of_memory;            /* so that it does not matter how time was sampled */
} Listing;

/* Prints the rows, and then says on standard error what was left out and what is not exact. */
bool question_answer(const Question *question, const Listing *listing, GError **error);

/* Its parts, for a subject that prints by itself. The caller frees the columns. */
TableColumn *question_columns(const Question *question, const Listing *listing);
Rendered question_print(const Question *question, const Listing *listing);
bool question_conclude(const Question *question, const Listing *listing, Rendered shown, int64_t count, GError **error);
