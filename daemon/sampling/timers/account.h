/* Account: turns readings of the kernel's counters for one thread into its time running, preempted and blocked.
 * The kernel counts the first two. The rest of the thread's life is the third, but only while the thread has slept:
 * otherwise it is time that a hypervisor took, or a wait for a core that the kernel adds only when it ends. */
#pragma once

#include "daemon/sampling/batch.h"

typedef struct {
    int64_t at_ns;
    int64_t running_ns, queued_ns, sleeps, preemptions; /* since the thread started */
    bool is_blocked;
} Reading;

typedef struct {
    Reading last;
    int64_t ahead_ns;      /* counted as preempted, and not yet among the kernel's queued time */
    StateTimes unreported; /* negative where too much was reported, since the kernel's counters lag */
} Account;

/* An account that begins with the thread, as early as `first` proves it to have existed. */
Account account_from_start(Reading first);
/* False if the reading is no newer than the last. */
bool account_advance(Account *account, Reading reading);
StateTimes account_take(Account *account);
