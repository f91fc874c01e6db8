/* Says how much of each time that hooks have measured in a thread was spent blocked or preempted. The kernel's account
 * of the thread gives the amounts, and the evidence only says where they fall. */
#pragma once

#include "daemon/sampling/batch.h"

typedef struct {
    int64_t ns;
    int64_t seen_running_ns, seen_blocked_ns;     /* by samples */
    int64_t noted_blocked_ns, noted_preempted_ns; /* by the shim, which notices a longer wait once it is over */
    StateTimes times;                             /* the result, which adds up to `ns` */
} Measured;

/* `kernel` is for about the same stretch of time as all of `measured` together, and is scaled to that. If the kernel
 * has no account, the shim's notes stand for it. */
void states_divide(Measured *measured, size_t count, StateTimes kernel);
