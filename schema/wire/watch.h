/* Which processes a watch is of. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The more particular kinds come first. */
typedef enum {
    WIRE_WATCH_PID,
    WIRE_WATCH_NAME,
    WIRE_WATCH_UNIT,
    WIRE_WATCH_CGROUP,
    WIRE_WATCH_ALL,
    WIRE_WATCH_KINDS
} WireWatchKind;

typedef struct {
    uint64_t start_time; /* of a pid; the daemon fills it in */
    uint32_t kind;
    char target[1024]; /* a pid in decimal, a name, a unit with its suffix, or a path as in /proc/PID/cgroup */
    char name[256];    /* the label of its runs; for a pid, the daemon fills in one that is left empty */
} WireWatch;

static inline bool wire_watch_is_sound(const WireWatch *watch) {
    return watch->kind < WIRE_WATCH_KINDS && !watch->target[sizeof watch->target - 1] &&
           !watch->name[sizeof watch->name - 1];
}
