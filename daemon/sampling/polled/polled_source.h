/* PolledSource: samples the processes of all watches, cheaply enough to be left on.
 *
 * A record of every switch would cost a busy server and the daemon too much. So a thread has one slow clock and no
 * other event, its times are read under /proc, and a few blocked threads a second have their stacks read from outside.
 * The storer's thread only. */
#pragma once

#include "daemon/sampling/batch.h"
#include "schema/common/error.h"

typedef struct PolledSource PolledSource;

/* Where a process's samples go. Its children begin with the same. */
typedef struct {
    unsigned watch; /* 0 for a process that is not sampled */
    char *label;    /* an interned GRefString, of which the source takes references */
} Membership;

static inline void membership_clear(Membership *membership) {
    g_clear_pointer(&membership->label, g_ref_string_release);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Membership, membership_clear)

PolledSource *polled_source_new(uint32_t rate_hz, GError **error);
void polled_source_free(PolledSource *source);
char *polled_source_describe_shortfalls(const PolledSource *source); /* NULL if there are none */

Membership polled_source_membership(PolledSource *source, uint32_t pid); /* for the caller to clear */
/* Samples the process from now on, or moves it. Returns 0 or an errno. `new_since_ns` is 0, or a time after
 * which the process began; its threads' time since they began is then counted too. */
int polled_source_add(PolledSource *source, uint32_t pid, Membership membership, int64_t new_since_ns);
/* Leaves that watch's processes alone from now on. Call right after taking the batches. */
void polled_source_drop(PolledSource *source, unsigned watch);

typedef struct {
    unsigned processes, threads;
} Headcount;

Headcount polled_source_count(PolledSource *source, unsigned watch);
/* How many samples and readings the watch has needed since this was last asked. */
unsigned polled_source_take_effort(PolledSource *source, unsigned watch);

void polled_source_look(PolledSource *source); /* about once a second */
/* Returns a Batch for each label, with every thread's time up to `until_ns`. */
GHashTable *polled_source_take(PolledSource *source, int64_t until_ns);
