/* WatchedRuns: the runs that the watches' samples go to, one at a time for each label. Times are Unix times.
 * The storer's thread only. */
#pragma once

#include "daemon/watches/watch_list.h"

typedef struct WatchedRuns WatchedRuns;

WatchedRuns *watched_runs_new(uint32_t rate_hz, const char *tags); /* borrows `tags`, which may be NULL */
void watched_runs_free(WatchedRuns *runs);

/* A stretch of time, and what was seen in it. */
typedef struct {
    int64_t from_ns, until_ns;
    GHashTable *batches; /* by label; they are taken out */
    const char *note;    /* on what sampling does without; may be NULL */
    bool ends_runs;      /* so that the next stretch begins new ones */
} Stretch;

void watched_runs_add(WatchedRuns *runs, const Stretch *stretch);
void watched_runs_end(WatchedRuns *runs, const char *label); /* at the end of the last stretch; NULL for all */
void watched_runs_note_refusal(WatchedRuns *runs, const char *label, const char *cause);
/* Adds a run that holds nothing but a gap, so that no other's samples seem to be spread over that time. */
void watched_runs_add_gap(WatchedRuns *runs, const char *label, const char *cause, int64_t from_ns, int64_t until_ns);

bool watched_runs_are_full(const WatchedRuns *runs); /* they take as much memory as they should */
/* Starts anew those that have been deleted from the database, or all if that is NULL. */
void watched_runs_drop_deleted(WatchedRuns *runs, Database *database);
void watched_runs_write(WatchedRuns *runs, Writer *writer);
void watched_runs_mark_stored(WatchedRuns *runs);
