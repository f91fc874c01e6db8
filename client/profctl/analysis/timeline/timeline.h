/* Timeline: the use of the cores over time, in rows, with the stretches that were unusual. The terminal and the report
 * both show it. Times are Unix times, and texts last as long as the program. */
#pragma once

#include "client/profctl/analysis/timeline/history.h"

typedef struct {
    Unusual unusual;
    const char *function; /* that rose most; NULL if none did, or if there are too many stretches to ask for each */
    const char *command;  /* that explains it */
} Stretch;

/* An unusual stretch and a long absence each have rows of their own, so neither is lost in an average. */
typedef struct {
    Window time;
    int64_t recorded_ns, missing_ns; /* with nothing recorded, the next two are unknown */
    double cpu_ns, preempted_ns;
    int64_t rss_bytes;      /* the most that its processes had together; 0 if unknown */
    const char *missing;    /* the cause of the longest absence; may be NULL */
    const Stretch *stretch; /* may be NULL */
} TimelineRow;

typedef struct {
    GArray *rows;       /* of TimelineRow, in order; empty if the window has nothing sampled */
    GArray *stretches;  /* of Stretch, in order: those that reach into the rows */
    int64_t row_ns;     /* that an ordinary row stands for, unless its one interval is longer */
    const char *name;   /* of the watch or the runs */
    GPtrArray *caveats; /* of texts: why some processes are missing from the rows */
} Timeline;

/* `ids` are int64_t, and an open end of the window is that of their runs. There are about `wanted_rows` ordinary rows
 * at most, or one for each stored interval if that is negative. Call it before a sum hides the tables. */
void timeline_read(Timeline *timeline, Database *database, const GArray *ids, Window window, int64_t wanted_rows);
void timeline_clear(Timeline *timeline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Timeline, timeline_clear)
