/* Runs: those that a live view offers. */
#pragma once

#include "schema/store/database.h"

typedef struct {
    int64_t id, pid, duration_ns, overhead_ns, pruned_until_ns;
    int64_t age_us;                    /* of its last commit, by the wall clock */
    int64_t rss_bytes, peak_rss_bytes; /* of all its living processes, and of the largest; 0 if unknown */
    bool is_peak_least;                /* so that it may have been higher */
    int exit_status;                   /* -1 if unknown */
    bool is_running, is_timed, is_sampled, is_incomplete, was_paused, is_watched;
    char *label, *command; /* may be NULL */
} RunSummary;

/* An array of RunSummary: the running ones, and then the latest others and `also`, newest first. */
GArray *live_runs_read(Database *database, int64_t also);
/* Both are NULL if there is none. */
const RunSummary *live_runs_find(const GArray *runs, int64_t id);
const RunSummary *live_runs_of_watch(const GArray *runs, const char *label); /* the running one, or else the latest */

bool live_run_has_ended(Database *database, int64_t run);
bool live_run_has_functions(Database *database, int64_t run);
int64_t live_run_duration_ns(Database *database, int64_t run);
int64_t live_run_latest(Database *database);
/* The first run after that one which has this process, or 0. */
int64_t live_run_of_process(Database *database, int64_t pid, int64_t after);
