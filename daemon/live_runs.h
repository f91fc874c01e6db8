/* LiveRuns: the runs and processes that the daemon has in memory, and which run a new process belongs to.
 * It stores them together, so that totals and checkpoints always agree. The storer's thread only. */
#pragma once

#include "daemon/recording.h"
#include "daemon/regions/process.h"

typedef struct LiveRuns LiveRuns;

typedef struct {
    enum { RECORDER_BEGINS, RECORDER_ENDS, RECORDER_LEAVES } news;
    int pid; /* as the daemon sees it */
    WireRun run;
} RecorderOrder;

/* What is done with the runs that no `profctl record` began. */
typedef struct {
    const char *tags; /* beneath their own; borrowed, and may be NULL */
    uint32_t rate_hz; /* 0 if they are not sampled */
    bool are_left_out;
} LinkedRuns;

/* Borrows both. */
LiveRuns *live_runs_new(Database *database, Clock *clock);
void live_runs_configure(LiveRuns *live_runs, LinkedRuns linked);
void live_runs_free(LiveRuns *live_runs);

/* These two are false, with nothing done, if the database could not be read. */
bool live_runs_add_region(LiveRuns *live_runs, Region *region);
bool live_runs_note_recorder(LiveRuns *live_runs, const RecorderOrder *order,
                             Recording **recording); /* takes that, if any */
/* Gives what still runs to the live_runs of another database. Counters are cumulative, so it counts them from the
 * start.
 */
void live_runs_move(LiveRuns *from, LiveRuns *to);

typedef enum {
    ROUND_OF_ENDED,   /* only processes that have ended */
    ROUND_REGULAR,    /* and those that are active, or have been idle for long */
    ROUND_EVERYTHING, /* for a sync */
} Round;

/* While this holds, the next two should be called often: shims wait to hear what their run's rules say, or a linked
 * program is still too young to be sampled. */
bool live_runs_needs_attention(const LiveRuns *live_runs);
void live_runs_advise(LiveRuns *live_runs);
void live_runs_sample_linked(LiveRuns *live_runs);

void live_runs_collect(LiveRuns *live_runs, Round round);
bool live_runs_store(LiveRuns *live_runs, Round round, GError **error);
bool live_runs_end_lost_runs(LiveRuns *live_runs, GError **error);

bool live_runs_is_empty(const LiveRuns *live_runs);
int64_t live_runs_dropped_events(const LiveRuns *live_runs); /* that it has stored */
/* Frees symbols that have not been needed for a while; returns whether there were any. */
bool live_runs_expire_symbols(LiveRuns *live_runs);

guint uuid_hash(const void *uuid);
gboolean uuid_equal(const void *one, const void *other);
