/* Event: one open perf event, on one thread and one core, and inherited by all that the thread starts. */
#pragma once

#include "daemon/sampling/perf/record.h"

typedef struct {
    uint64_t id; /* first, as a key */
    int fd, cpu;
    unsigned counter, origin;
    const struct perf_event_attr *attributes;
    void *owner;
} Event;

/* Disabled, for user space only, and with the fields and the clock that all events of one buffer must share. */
struct perf_event_attr event_attributes(uint32_t type, uint64_t config);
/* As perf_event_open(). Where the kernel can, a reading of the event ends with the number of records that it lost. */
int event_open(const struct perf_event_attr *attributes, uint32_t tid, int cpu);
bool event_is_allowed(const struct perf_event_attr *attributes); /* sets errno */
char *event_explain_refusal(int cause);                          /* an errno */
