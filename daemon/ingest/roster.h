/* Roster: the runs and processes that the daemon has in memory, and which run a new process belongs to.
 * It stores them together, so that totals and checkpoints always agree. The storer's thread only. */
#pragma once

#include "daemon/ingest/process.h"
#include "daemon/recording.h"

typedef struct Roster Roster;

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
Roster *roster_new(Database *database, Clock *clock);
void roster_configure(Roster *roster, LinkedRuns linked);
void roster_free(Roster *roster);

/* These two are false, with nothing done, if the database could not be read. */
bool roster_add_region(Roster *roster, Region *region);
bool roster_note_recorder(Roster *roster, const RecorderOrder *order, Recording **recording); /* takes that, if any */
/* Gives what still runs to the roster of another database. Counters are cumulative, so it counts them from the start.
 */
void roster_move(Roster *from, Roster *to);

typedef enum {
    ROUND_OF_ENDED,   /* only processes that have ended */
    ROUND_REGULAR,    /* and those that are active, or have been idle for long */
    ROUND_EVERYTHING, /* for a sync */
} Round;

/* While this holds, the next two should be called often: shims wait to hear what their run's rules say, or a linked
 * program is still too young to be sampled. */
bool roster_needs_attention(const Roster *roster);
void roster_advise(Roster *roster);
void roster_sample_linked(Roster *roster);

void roster_harvest(Roster *roster, Round round);
bool roster_store(Roster *roster, Round round, GError **error);
bool roster_end_lost_runs(Roster *roster, GError **error);

bool roster_is_empty(const Roster *roster);
int64_t roster_dropped_events(const Roster *roster); /* that it has stored */
/* Frees symbols that have not been needed for a while; returns whether there were any. */
bool roster_expire_symbols(Roster *roster);

guint uuid_hash(const void *uuid);
gboolean uuid_equal(const void *one, const void *other);
