/* Question: what the user asked of a subject, and the checks that all subjects share. */
#pragma once

#include "client/profctl/analysis/filter.h"
#include "client/profctl/analysis/metric.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/times.h"
#include "schema/common/row_format.h"

#include <stdio.h>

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
    int64_t run;   /* 0 for all, where a subject allows it */
    int64_t limit; /* negative for none */
    int64_t depth; /* 0 for any */
    Sort sort;
    TimeKind time;
    ChosenMetric metric; /* time, unless the subject takes a metric */
    bool splits_inlined, wants_buckets, wants_unexecuted;
    bool is_limit_given;
    bool wants_idle_rows;     /* as a script does that chose no kind of time */
    int64_t least_sampled_ns; /* rankings leave out a function without counts that has less self time */
    const char *by;           /* "host" or a tag's name; may be NULL */
    const char *event;        /* may be NULL */
    const GArray *functions;  /* the ids that FUNCTION names; NULL without one */
    Filter filter;
    bool has_window;            /* so that the run is RUN_SUM, and holds what was done in it */
    const RunChoice *choice;    /* as the options have it */
    const char *named_database; /* that another command would need --db for; may be NULL */

    /* How the answer is wanted. Only verbs read these. */
    FILE *output;
    Format format;
    bool is_summary; /* of a recording, where the options of a query are not at hand */
} Question;

/* `sql` may use the options as parameters of their own names: :run, :limit, :match, :thread, :pid and :event. */
sqlite3_stmt *question_ask(const Question *question, const char *sql);
int64_t question_count(const Question *question, const char *sql);
/* The first column of the last row, which lasts as long as the program; NULL if there is none. */
const char *question_text(const Question *question, const char *sql);
bool question_is_sampled(const Question *question);
bool question_is_timed(const Question *question);
bool question_needs_times(const Question *question, GError **error); /* fails if calls were only counted */
/* Fills in the default, which for a run without times or a metric is calls. Fails if the run lacks what is asked for.
 */
bool question_settle_sort(Question *question, Sort usual, GError **error);
/* For a subject that shows a course of time: the ids of the runs, as run_choice_find() gives them, and the window.
 * Without one, that is all of a watch, and not only its last hour. NULL with an error. */
GArray *question_runs_over_time(const Question *question, Window *window, GError **error);
/* A condition: that the column has one of the ids that FUNCTION names, if there is a FUNCTION. */
const char *question_functions(const Question *question, const char *column);
/* Whether there is no function, and nothing else says why. */
bool question_lacks_hooks(const Question *question);
/* Whether the rows of `source` have enough preempted time to be worth a column. */
bool question_has_preemption(const Question *question, const char *source, const char *(*column_of)(TimeKind));
bool question_has_any(const Question *question, const char *source, const char *figure); /* in any of its rows */
