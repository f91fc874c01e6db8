/* Data: what `profctl top` knows of the database: the runs, and one run's functions with their totals and rates.
 * Each refresh is one short transaction, which reads only the functions that have changed. Rows and runs are borrowed
 * and last until the next refresh. */
#pragma once

#include "client/profctl/analysis/metric.h"
#include "client/profctl/verbs/top/services.h"

#include <math.h>

static inline double data_number_at(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN : sqlite3_column_double(row, column);
}

typedef enum { FIGURE_TOTAL, FIGURE_SELF, FIGURE_BLOCKED, FIGURE_PREEMPTED, FIGURE_CALLS, FIGURE_COUNT } Figure;
typedef enum { ROW_CALLER, ROW_FUNCTION, ROW_CALLEE } RowKind;

/* A function, or the calls between it and the one in focus. Times are in nanoseconds, and what is unknown is NAN.
 * With a metric, the total and self figures are its amounts. */
typedef struct {
    int64_t function_id;
    RowKind kind;
    bool is_estimated, self_is_estimated;
    bool rates_are_estimated;
    double rates[FIGURE_COUNT]; /* a second, between the last two readings */
    double totals[FIGURE_COUNT];
    const char *name;
} Row;

typedef struct {
    int64_t id, pid, duration_ns, overhead_ns, pruned_until_ns;
    int64_t age_us;                    /* of its last commit, by the wall clock */
    int64_t rss_bytes, peak_rss_bytes; /* of all its living processes, and of the largest; 0 if unknown */
    bool is_peak_least;                /* so that it may have been higher */
    int exit_status;                   /* -1 if unknown */
    bool is_running, is_timed, is_sampled, is_incomplete, was_paused, is_watched;
    char *label, *command; /* may be NULL */
} RunSummary;

typedef struct {
    int64_t function_id; /* 0 for none */
    char *place;
    double p50_ns, p99_ns, max_ns;
    bool is_estimated;
} Details;

typedef struct Rows Rows;

typedef struct {
    GArray *runs; /* of RunSummary: the running ones and then the latest others, newest first */
    guint running_count;
    GArray *services; /* of Service, by name */
    char *problem;    /* why the last refresh failed, or NULL */

    Database *database; /* NULL while there is none */

    const char *wanted_metric; /* lasts as long as the program; NULL for time */

    /* Of the run that is shown. */
    ChosenMetric metric;  /* time, if it lacks the wanted one */
    GPtrArray *functions; /* of Row; the caller may reorder them */
    GPtrArray *relatives; /* of Row: the callers and callees of the function in focus */
    double time_rate;     /* all its threads' time a second, which shares are of */
    double overhead_rate;
    int64_t span_ns;  /* that the rates are over; 0 if there are none */
    gint64 silent_us; /* how long nothing new had been stored at the last refresh */
    Details details;
    bool is_split; /* if not, FIGURE_BLOCKED has all the waiting */
    GString *gaps; /* each after "; " */

    /* Private. */
    char *path;
    int64_t run_id, focus_id;
    Rows *function_rows, *relative_rows;
    int64_t overhead_ns, pruned_until_ns, intervals_until_ns;
    gint64 news_at_us;
    bool has_final_totals;
} Data;

/* Takes the database, which is NULL if there is no file at `path` yet. */
Data *data_new(const char *path, Database *database);
void data_free(Data *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Data, data_free)

/* A refresh is these calls in this order. data_begin() is false if the file is another by now, so that all ids are
 * void. A run or a focus of 0 is none. */
bool data_begin(Data *data, int64_t run_to_list);
void data_read_run(Data *data, int64_t run_id, int64_t focus_id);
void data_end(Data *data);

/* Wants the next metric that the shown run has, and after the last one time. A refresh must follow. */
void data_choose_next_metric(Data *data);
void data_read_details(Data *data, int64_t function_id);

/* Within a refresh: what stands for the function in another run, or 0. */
int64_t data_same_function(Data *data, int64_t function_id, int64_t run_id);

bool data_has_functions(Data *data, int64_t run_id);

/* All are NULL if there is none. */
const RunSummary *data_watched_run(const Data *data, const char *label); /* the running one, or else the latest */
const RunSummary *data_run(const Data *data, int64_t run_id);
Row *data_function(const Data *data, int64_t function_id);
