/* Buffer: the reading end of one core's perf ring buffer. One thread at a time. */
#pragma once

#include "daemon/sampling/perf/record.h"

typedef struct {
    struct perf_event_mmap_page *page; /* NULL if it is not mapped */
    size_t size;
    int fd; /* of an idle event on the daemon, so that the buffer outlasts every sampled thread */
    uint64_t head, tail;
} Buffer;

bool buffer_map(Buffer *buffer, int cpu, size_t size); /* sets errno */
/* The kernel then drops what the events that wrote here have to say, until they are given another buffer. */
void buffer_unmap(Buffer *buffer);

void buffer_look_for_more(Buffer *buffer);
uint64_t buffer_next_time(const Buffer *buffer); /* UINT64_MAX if it is empty */
/* `spare` holds the record if it wraps, and needs room for the largest. */
const struct perf_event_header *buffer_next(const Buffer *buffer, uint64_t *spare);
void buffer_advance(Buffer *buffer);

enum { LARGEST_RECORD = 1 << 16 };
