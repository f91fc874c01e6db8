/* What `profctl record` asks the daemon to sample. profctl has turned the events' names into the kernel's numbers. */
#pragma once

#include "schema/wire/region.h"

enum { WIRE_MAX_COUNTERS = 12, WIRE_COUNTER_NAME_SIZE = 96, WIRE_MAX_RATE_HZ = 100000, WIRE_MAX_TARGETS = 512 };

/* Prime, so that it does not fall in step with a program's timers. */
#define WIRE_DEFAULT_RATE_HZ 997
/* Faults come in bursts that a rate would follow too slowly. Odd, so that it does not fall in step with a loop. */
enum { WIRE_FAULTS_PER_SAMPLE = 7 };

/* Every sampled run counts these, from the same records that give its waiting time. */
#define WIRE_SWITCHES_NAME "context-switches"

typedef struct {
    char name[WIRE_COUNTER_NAME_SIZE];
    uint64_t config, config1, config2; /* these four as in perf_event_attr */
    uint32_t type;
    uint32_t period; /* events between samples; 0 follows the rate */
    uint8_t skips_user, skips_kernel;
    uint8_t takes_stacks; /* otherwise only the place of each sample */
} WireCounter;

typedef struct {
    WireProcessId targets[WIRE_MAX_TARGETS]; /* each with its descendants, but never the recorder or the daemon */
    uint32_t target_count;
    uint8_t is_attached; /* the targets are not the recorder's command, and keep runs of their own */
    uint8_t is_resumed;  /* an earlier daemon began the run */
    uint32_t rate_hz, counter_count;
    WireCounter counters[WIRE_MAX_COUNTERS]; /* the first measures time */
} WireSampling;

/* Otherwise the one target waits to exec the command. */
static inline int wire_targets_are_running(const WireSampling *sampling) {
    return sampling->is_attached || sampling->is_resumed;
}
