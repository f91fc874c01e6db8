/* TimerBuffer: what one process has sampled of itself. A buffer may arrive before its run begins, so it waits in a
 * list of the whole daemon's until a source claims it. Any thread may add or claim; a claimed one has one user.
 * The memory is the program's: all of it is copied and then checked. */
#pragma once

#include "schema/wire/timers.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    uint32_t pid;
    uint32_t own_pid; /* which differs in another PID namespace, as its tids then do */
    bool run_is_given;
    WireUuid run;
    WireProcessId lineage[WIRE_LINEAGE_LENGTH];
    char *command;         /* may be NULL */
    int64_t started_at_ns; /* Unix time */
    gint64 arrived_us;

    WireTimerBuffer *shared;
    size_t size;
    uint32_t record_count;
    uint64_t reported_drops;
} TimerBuffer;

/* Takes `fd` over. False if it is no buffer. */
bool timer_buffers_add(int fd, int pid, const WireIdentity *identity);
/* The oldest that is `wanted`, or NULL. */
TimerBuffer *timer_buffers_claim(bool (*wanted)(const TimerBuffer *buffer, void *data), void *data);
/* That of a running process, if it has one that nobody reads. */
TimerBuffer *timer_buffer_find(uint32_t pid);
void timer_buffer_free(TimerBuffer *buffer); /* accepts NULL */

/* The text of a process's mappings comes before the samples that it explains. */
typedef struct {
    void (*take_reading)(const WireReading *reading, void *data);
    void (*take_maps)(const char *text, void *data);
    void (*end_maps)(void *data); /* later samples may be of code that has been loaded since */
    void (*take_sample)(const WireRecord *sample, void *data);
} TimerBufferReader;

/* Empties it, in order; `reader` may be NULL. Returns how many samples the process has dropped since the last time. */
uint64_t timer_buffer_drain(TimerBuffer *buffer, const TimerBufferReader *reader, void *data);
