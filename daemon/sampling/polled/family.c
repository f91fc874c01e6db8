#include "daemon/sampling/polled/family.h"

#include <sys/ioctl.h>
#include <unistd.h>

Family *family_start(OpenedProcess *process, unsigned origin, Buffers *buffers) {
    Family *family = g_new(Family, 1);
    *family = (Family){.origin = origin, .events = g_ptr_array_new(), .ended = g_ptr_array_new()};
    for (guint i = process->events->len; i-- > 0 && ((Event *)process->events->pdata[i])->origin == origin;) {
        Event *event = g_ptr_array_steal_index(process->events, i);
        g_ptr_array_add(family->events, event);
        buffers_add_event(buffers, event);
        ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
    }
    return family;
}

void family_free(Family *family, Buffers *buffers) {
    for (guint i = 0; i < family->events->len; i++) {
        Event *event = family->events->pdata[i];
        buffers_remove_event(buffers, event);
        close(event->fd);
        g_free(event);
    }
    g_ptr_array_unref(family->events);
    g_ptr_array_unref(family->ended);
    g_free(family);
}

int64_t family_settle(Family *family, int64_t *lost_records) {
    uint64_t counted_ns = 0, lost = 0;
    for (guint i = 0; i < family->events->len; i++) {
        struct {
            uint64_t count, running_ns, lost;
        } reading = {0};
        if (read(((const Event *)family->events->pdata[i])->fd, &reading, sizeof reading) <= 0)
            continue;
        counted_ns += reading.count;
        lost += reading.lost;
    }
    int64_t unexplained_ns = (int64_t)(counted_ns - family->counted_ns) - family->explained_ns;
    *lost_records += (int64_t)(lost - family->lost_records);
    family->counted_ns = counted_ns;
    family->lost_records = lost;
    family->explained_ns = 0;
    return unexplained_ns;
}

/* A thread runs on for half a period after its last sample, on average. */
static int64_t likely_ns(const LastStretch *stretch, int64_t period_ns) {
    return MIN(stretch->lived_ns, stretch->sampled_ns + period_ns / 2);
}

void family_divide(int64_t unexplained_ns, int64_t period_ns, LastStretch *stretches, size_t count) {
    int64_t sampled_ns = 0, beyond_ns = 0, room_ns = 0;
    for (LastStretch *one = stretches; one < stretches + count; one++) {
        one->sampled_ns = MIN(one->sampled_ns, one->lived_ns);
        sampled_ns += one->sampled_ns;
        beyond_ns += likely_ns(one, period_ns) - one->sampled_ns;
        room_ns += one->lived_ns - likely_ns(one, period_ns);
    }
    /* The time fills these three in turn. */
    const int64_t levels_ns[] = {sampled_ns, beyond_ns, room_ns};
    double filled[G_N_ELEMENTS(levels_ns)] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(levels_ns) && unexplained_ns > 0; unexplained_ns -= levels_ns[i++])
        filled[i] = unexplained_ns < levels_ns[i] ? (double)unexplained_ns / (double)levels_ns[i] : 1;
    for (LastStretch *one = stretches; one < stretches + count; one++) {
        int64_t likely = likely_ns(one, period_ns);
        one->running_ns =
            (int64_t)(filled[0] * (double)one->sampled_ns + filled[1] * (double)(likely - one->sampled_ns) +
                      filled[2] * (double)(one->lived_ns - likely));
    }
}
