/* Reader: the daemon's one thread that empties the perf buffers. It and they exist only while something is sampled.
 * Any thread may call these, and all but reader_lock() with the lock held. That lock also guards the buffers, and what
 * the subscribers' functions touch. */
#pragma once

#include "daemon/sampling/perf/buffers.h"

typedef struct Subscriber Subscriber;

/* The owner of some events. */
struct Subscriber {
    /* A loss comes to all, since any may have suffered it, but with its count to only one. */
    void (*handle)(Subscriber *subscriber, const Record *record);
    /* After each pass over the buffers, unless it has had no record for a while. NULL for one that is in no hurry. */
    void (*after_pass)(Subscriber *subscriber, uint64_t read_until_ns);
    uint64_t last_record_ns; /* the reader's own */
};

enum { READER_IN_FLIGHT_NS = 100000 /* a record is stamped a moment before another core can see it */ };

GMutexLocker *reader_lock(void);
/* The buffers last at least until it unsubscribes. NULL if there can be none. */
Buffers *reader_subscribe(Subscriber *subscriber, GError **error);
void reader_unsubscribe(Subscriber *subscriber);
/* Hands out the records that have come, and returns the time (CLOCK_MONOTONIC) up to which that is all. */
uint64_t reader_catch_up(void);
