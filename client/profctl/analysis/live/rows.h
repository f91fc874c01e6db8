/* LiveRows: functions, or the calls between functions, with their totals and how fast those grow. */
#pragma once

#include "schema/store/database.h"

#include <math.h>

typedef enum { FIGURE_TOTAL, FIGURE_SELF, FIGURE_BLOCKED, FIGURE_PREEMPTED, FIGURE_CALLS, FIGURE_COUNT } Figure;
typedef enum { ROW_CALLER, ROW_FUNCTION, ROW_CALLEE } RowKind;

/* Times are in nanoseconds, and what is unknown is NAN. */
typedef struct {
    double rates[FIGURE_COUNT]; /* a second, between the last two readings */
    double totals[FIGURE_COUNT];
} LiveFigures;

/* A function, or the calls between it and the one in focus. With a metric, the total and self figures are its amounts.
 */
typedef struct {
    int64_t function_id;
    RowKind kind;
    bool is_estimated, self_is_estimated, rates_are_estimated;
    LiveFigures whole, idle; /* the second is a part of the first */
    const char *name;
} LiveRow;

/* Which of a row's figures are meant. */
typedef struct {
    bool of_rates, with_idle;
} LiveView;

double live_figure(const LiveRow *row, Figure figure, LiveView view);
bool live_leaves_out_idle(const LiveRow *row, Figure figure, LiveView view); /* which makes it an estimate */

static inline double live_number_at(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN : sqlite3_column_double(row, column);
}

typedef struct {
    GPtrArray *all;     /* of LiveRow; the caller may reorder them */
    int64_t read_at_ns; /* the run's duration then, or -1 */
    GHashTable *by_key;
    GStringChunk *names;
} LiveRows;

LiveRows *live_rows_new(void);
void live_rows_free(LiveRows *rows);                                              /* accepts NULL */
LiveRow *live_rows_find(const LiveRows *rows, int64_t function_id, RowKind kind); /* may be NULL */

typedef enum {
    READ_TIMES,   /* of the rows that have changed */
    READ_CALLS,   /* the same, of a run without times */
    READ_AMOUNTS, /* of all rows that have any */
} LiveReading;

/* The query's columns are the id, the kind, the name, two flags for estimates, and the figures. No row has idle time
 * afterwards. */
void live_rows_read(LiveRows *rows, Database *database, sqlite3_stmt *query, LiveReading reading, int64_t now_ns);
