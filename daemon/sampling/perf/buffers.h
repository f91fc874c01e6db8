/* Buffers: one for each core, which the events of all the daemon's runs write to. One thread at a time.
 *
 * They count as locked memory, of which a user has 516 KB a core, and each process `ulimit -l` on top. Where that is
 * too little for all, as with many daemons on a large machine, only the cores in use get a buffer that holds stacks. */
#pragma once

#include "daemon/sampling/perf/event.h"
#include "schema/common/error.h"

typedef struct Buffers Buffers;

Buffers *buffers_new(GError **error);
void buffers_free(Buffers *buffers);

const GArray *buffers_cpus(const Buffers *buffers);      /* of int; never changes */
char *buffers_describe_shortage(const Buffers *buffers); /* NULL if there is none */

void buffers_add_event(Buffers *buffers, Event *event); /* borrows it until it is removed */
void buffers_remove_event(Buffers *buffers, const Event *event);

/* Returns when a buffer is filling, `wake_fd` is readable, or the time is up. Other threads may meanwhile call all but
 * buffers_resize() and buffers_free(). */
void buffers_wait(Buffers *buffers, int wake_fd, int timeout_ms);
/* Passes on the records up to `until_ns` (CLOCK_MONOTONIC), oldest first, each with its event's owner. A loss is the
 * buffer's, so it is passed on with NULL if the event that reports it is gone. */
typedef void RecordHandler(const Record *record, void *owner);
void buffers_read(Buffers *buffers, uint64_t until_ns, RecordHandler *handle);
/* Moves memory to the buffers that lack it. Returns whether it did, in which case some records are lost. */
bool buffers_resize(Buffers *buffers, uint64_t now_ns);
