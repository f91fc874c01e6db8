/* LiveProfile: one run's functions with their totals and rates, in time or in one metric. A reading of time takes only
 * the functions that have changed, and the stacks that were blocked. Rows last until the next reading. */
#pragma once

#include "client/profctl/analysis/live/recent_idle.h"
#include "client/profctl/analysis/live/rows.h"
#include "client/profctl/analysis/live/runs.h"

typedef struct {
    int64_t run_id;      /* 0 until the first reading */
    ChosenMetric metric; /* the caller sets it before each reading */
    LiveRows *functions;
    LiveRows *relatives; /* the callers and callees of the function in focus */
    int64_t span_ns;     /* that the rates are over; 0 if there are none */
    int64_t overhead_ns;
    double overhead_rate;
    char *idle_text, *recent_idle_text; /* as idle_describe() gives them, for the run and for the span */
    gint64 silent_us;                   /* how long nothing new had been stored at the last reading */
    bool is_split;                      /* if not, FIGURE_BLOCKED has all the waiting */
    GString *gaps;                      /* each after "; " */

    /* Private. */
    int64_t focus_id, pruned_until_ns, intervals_until_ns;
    BlockedTimes *blocked_at_functions, *blocked_at_relatives; /* when those rows were read */
    gint64 news_at_us;
    bool has_final_totals;
} LiveProfile;

LiveProfile *live_profile_new(void);
void live_profile_free(LiveProfile *profile); /* accepts NULL */

/* Always of the same run and metric, in a transaction. A focus of 0 is none. */
void live_profile_read(LiveProfile *profile, Database *database, const RunSummary *run, int64_t focus_id);

/* What a function's time is a share of: that of all threads. */
double live_profile_whole(const LiveProfile *profile, LiveView view);
/* Since the start or now, so that a column stays while a busy machine has a quiet second. */
bool live_profile_has_notable_preemption(const LiveProfile *profile);
