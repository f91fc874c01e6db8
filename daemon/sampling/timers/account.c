#include "daemon/sampling/timers/account.h"

enum { MOST_LAG_NS = 50000000 /* of the running time in /proc, which is a tick's */ };

Account account_from_start(Reading first) {
    return (Account){.last.at_ns = first.at_ns - first.running_ns - first.queued_ns};
}

bool account_advance(Account *account, Reading reading) {
    Reading last = account->last;
    if (reading.at_ns <= last.at_ns)
        return false;
    int64_t running_ns = reading.running_ns - last.running_ns, off_ns = reading.at_ns - last.at_ns - running_ns;
    reading.queued_ns = MAX(reading.queued_ns, last.queued_ns); /* a thread that never slept does not tell it */
    account->last = reading;
    if (running_ns < -MOST_LAG_NS) /* another thread has called exec, and taken this one's tid */
        return true;
    int64_t unseen_ns = reading.queued_ns - last.queued_ns - account->ahead_ns;
    bool has_slept = last.is_blocked || reading.is_blocked || reading.sleeps != last.sleeps;
    int64_t preempted_ns = MAX(unseen_ns, has_slept ? 0 : off_ns);
    account->ahead_ns = has_slept ? 0 : preempted_ns - unseen_ns;
    state_times_add(
        &account->unreported,
        (StateTimes){.running_ns = running_ns, .blocked_ns = off_ns - preempted_ns, .preempted_ns = preempted_ns});
    return true;
}

static int64_t take_if_positive(int64_t *ns) {
    int64_t taken = MAX(*ns, 0);
    *ns -= taken;
    return taken;
}

StateTimes account_take(Account *account) {
    StateTimes *times = &account->unreported;
    return (StateTimes){.running_ns = take_if_positive(&times->running_ns),
                        .blocked_ns = take_if_positive(&times->blocked_ns),
                        .preempted_ns = take_if_positive(&times->preempted_ns)};
}
