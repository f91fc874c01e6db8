/* The kernel's figures for a thread at one moment, and what two of them say about the time between. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t ticks, wall_ns, cpu_ns, sleeps;
    uint64_t switches, cpu_read_at_ns; /* with no switch since that wall time, cpu_ns has followed the wall */
    uint64_t explained_ticks;          /* since then, by waits for locks */
} Usage;

/* The time off the cores, or 0 if the two cannot be compared. */
static inline uint64_t usage_off_ns(const Usage *before, const Usage *after) {
    uint64_t last_read_ns = before->cpu_ns - (before->wall_ns - before->cpu_read_at_ns);
    if (!before->cpu_ns || after->cpu_ns < last_read_ns || after->wall_ns < before->wall_ns)
        return 0;
    /* Following the wall overshoots by what interrupts and a hypervisor took, so the figure may go back. */
    if (after->cpu_ns < before->cpu_ns && after->switches == before->switches)
        return 0;
    uint64_t on_ns = after->cpu_ns > before->cpu_ns ? after->cpu_ns - before->cpu_ns : 0;
    uint64_t wall_ns = after->wall_ns - before->wall_ns;
    return wall_ns > on_ns ? wall_ns - on_ns : 0;
}
