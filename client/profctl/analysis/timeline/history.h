/* History: what some runs did, as one series in Unix time, and why parts of that time have nothing. */
#pragma once

#include "client/profctl/analysis/timeline/unusual.h"
#include "client/profctl/analysis/window.h"
#include "schema/store/database.h"

typedef struct {
    Window time;
    const char *cause;
} Absence;

typedef struct {
    char *runs;       /* their ids, as a JSON array */
    GArray *loads;    /* of Load, in order; runs that went on together are added up */
    GArray *absences; /* of Absence, in order: all the time that has no load */
    double rate_hz;   /* the lowest of the runs' */
} History;

/* `ids` are int64_t. A watch's run brings in the watch's others. Only what reaches into `window` is read. */
void history_read(History *history, Database *database, const GArray *ids, Window window);
void history_clear(History *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(History, history_clear)

/* In `sql`, {runs_in_time} is the condition that the run `r` is one of these, and reaches into :since to :until. */
sqlite3_stmt *history_query(const History *history, Database *database, const char *sql, Window time);
