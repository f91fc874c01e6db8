/* The resident memory (RSS) of a run's processes, and the peak of each by the kernel's own high-water mark.
 * A run's peak is that of its largest process. One that ends with its last mark unread leaves both unknown. */
#pragma once

#include "schema/model/run.h"

typedef struct {
    int64_t rss_bytes, mark_bytes;
    char name[WIRE_THREAD_NAME_SIZE];
} RssReading;

typedef enum {
    RSS_LIVING,
    RSS_UNREAD,       /* it is known from its region or from an earlier daemon, and has yet to be read */
    RSS_ENDED,        /* and its mark is its peak */
    RSS_ENDED_UNSEEN, /* so its peak may have been higher than its mark */
} RssState;

typedef struct {
    uint32_t pid;
    RssState state;
    RssReading last;             /* with an RSS of 0 if it was gone before the first */
    int64_t unstored_most_bytes; /* 0 if it has not changed */
    bool is_changed;
    bool has_region;   /* through which it will tell its last mark */
    bool is_in_round;  /* for the reader */
    int commits_ended; /* it is remembered for a while, since news of its end comes from several sides */
} RssProcess;

struct RunRss {
    GHashTable *processes; /* by pid */
    int64_t total_bytes;   /* of the living ones */
    int64_t mark_bytes, seen_peak_bytes;
    int64_t unstored_total_bytes, unstored_most_bytes; /* after the last round that found any, and the most at once */
    int64_t joined_at_ns; /* Unix time. The first mark of an older process may be from before the run. */
    bool lacks_peak;
    bool has_whole_peak; /* the kernel has told that of all the run's processes, so none is lacking after all */
};

RunRss *rss_new(void);
void rss_free(RunRss *rss);
void rss_mark_stored(RunRss *rss);

RssProcess *rss_find(const RunRss *rss, uint32_t pid); /* or NULL */
static inline bool rss_has_ended(const RssProcess *process) { return process->state >= RSS_ENDED; }

RssProcess *rss_add_unread(RunRss *rss, uint32_t pid, int64_t mark_bytes); /* that it had before, or 0 */
/* `is_mark_earlier` says that the process may have reached it before the run. */
RssProcess *rss_add_reading(RunRss *rss, uint32_t pid, const RssReading *reading, bool is_mark_earlier);
/* `mark_bytes` is its last mark, or 0 if that is unknown. `name` is for one that was never read, and may be NULL. */
void rss_end_process(RunRss *rss, uint32_t pid, int64_t mark_bytes, const char *name);
void rss_set_whole_peak(RunRss *rss, int64_t bytes);
/* Call when all processes have been read, so that no total mixes old readings with new ones. */
void rss_finish_round(RunRss *rss);
