/* Live: what a view that stays open knows of a database that changes, and may come and go: the runs, the services and
 * one run's profile. Each refresh is one short transaction. All is borrowed, and lasts until the next refresh. */
#pragma once

#include "client/profctl/analysis/live/function.h"
#include "client/profctl/analysis/live/profile.h"
#include "client/profctl/analysis/live/services.h"

typedef struct {
    char *path;
    Database *database; /* NULL while there is none */
    char *problem;      /* why the last refresh failed, or NULL */
    GArray *runs;       /* as live_runs_read() gives them */
    guint running_count;
    GArray *services;          /* of Service, by name */
    const char *wanted_metric; /* lasts as long as the program; NULL for time, which a run that lacks it shows too */
    LiveProfile *profile;      /* empty while no run is shown */
    LiveFunction details;
} Live;

/* Takes the database, which is NULL if there is no file at `path` yet. */
Live *live_new(const char *path, Database *database);
void live_free(Live *live);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Live, live_free)

/* A refresh is these calls in this order. live_begin() is false if the file is another by now, so that all ids are
 * void. A run or a focus of 0 is none. */
bool live_begin(Live *live, int64_t run_to_list);
void live_read_run(Live *live, int64_t run_id, int64_t focus_id);
void live_end(Live *live);

/* Wants the next metric that the shown run has, and after the last one time. A refresh must follow. */
void live_choose_next_metric(Live *live);
void live_read_details(Live *live, int64_t function_id);
