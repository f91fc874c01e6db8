#include "daemon/sampler/sampler.h"

#include "schema/arch/ticks.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    QUICK_PERIOD_US = 1000,
    IDLE_PERIOD_US = 100000,
    LANES_PER_QUICK_PERIOD = 250, /* more than this slow the rate, to bound the cost */
    NEW_REGION_US = 100000,       /* for which a new process is watched closely, as it may start counting soon */
    LINGER_US = 500000,           /* so that a program that works in bursts is not seen as idle between them */
    SLICE_NS = 100000,
};

struct Sampler {
    GThread *thread;
    GMutex lock;
    GCond wake;
    GPtrArray *arrivals;
    bool is_stopping;
    _Atomic uint64_t quick_looks, late_looks;
};

/* With no slack and a short slice, the thread wakes on time even on the core that the program is using. */
static void ask_to_be_punctual(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes; /* struct sched_attr, which glibc declares only from 2.41 */
    prctl(PR_SET_TIMERSLACK, 1UL);
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0)
        return;
    attributes.runtime = SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* Returns whether a lane with counted calls has advanced. */
static bool look_at_region(Region *region, Look look, guint *lane_count) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&region->lock);
    look.now_ticks = wire_ticks(region->identity.clock);
    guint count = region_find_lanes(region);
    bool is_advancing = false;
    for (guint i = 0; i < count; i++) {
        RegionLane *lane = region->lanes->pdata[i];
        if (!samples_take(&lane->samples, lane->wire, &look))
            continue;
        region->has_moved = true;
        is_advancing |= lane->wire->is_counting != 0;
    }
    *lane_count += count;
    return is_advancing;
}

/* Returns false when it is time to stop. */
static bool wait_until(Sampler *sampler, gint64 deadline_us, GPtrArray *regions) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    while (!sampler->is_stopping && !sampler->arrivals->len &&
           g_cond_wait_until(&sampler->wake, &sampler->lock, deadline_us)) {
    }
    while (sampler->arrivals->len)
        g_ptr_array_add(regions, g_ptr_array_steal_index_fast(sampler->arrivals, 0));
    return !sampler->is_stopping;
}

static void *sample(void *data) {
    Sampler *sampler = data;
    ask_to_be_punctual();
    g_autoptr(GPtrArray) regions = g_ptr_array_new_with_free_func((GDestroyNotify)region_unref);
    g_autoptr(GRand) jitter = g_rand_new();
    gint64 next_us = G_MAXINT64, quick_until_us = 0;
    Look look = {.is_idle_tick = true};
    for (guint known = 0; wait_until(sampler, next_us, regions); known = regions->len) {
        look.now_ns = wire_clock_ns(CLOCK_MONOTONIC);
        gint64 now_us = (gint64)(look.now_ns / 1000);
        if (regions->len > known)
            quick_until_us = MAX(quick_until_us, now_us + NEW_REGION_US);
        sampler->quick_looks += !look.is_idle_tick;
        sampler->late_looks += !look.is_idle_tick && now_us - next_us > 2 * look.period_ns / 1000;
        guint lane_count = 0;
        for (guint i = regions->len; i-- > 0;) {
            Region *region = regions->pdata[i];
            if (region->has_ended)
                g_ptr_array_remove_index_fast(regions, i);
            else if (!region->gone_ticks && look_at_region(region, look, &lane_count))
                quick_until_us = now_us + LINGER_US;
        }
        look.is_idle_tick = now_us > quick_until_us;
        int period_us = QUICK_PERIOD_US * (1 + (int)(lane_count / LANES_PER_QUICK_PERIOD));
        if (look.is_idle_tick)
            period_us = MAX(period_us, IDLE_PERIOD_US);
        look.period_ns = (int64_t)period_us * 1000;
        /* Jittered, so as not to fall in step with the program's own timers. */
        next_us = regions->len ? now_us + g_rand_int_range(jitter, period_us / 2, period_us * 3 / 2) : G_MAXINT64;
    }
    return NULL;
}

Sampler *sampler_start(void) {
    Sampler *sampler = g_new0(Sampler, 1);
    g_mutex_init(&sampler->lock);
    g_cond_init(&sampler->wake);
    sampler->arrivals = g_ptr_array_new_with_free_func((GDestroyNotify)region_unref);
    sampler->thread = g_thread_new("sampler", sample, sampler);
    return sampler;
}

void sampler_stop(Sampler *sampler) {
    g_mutex_lock(&sampler->lock);
    sampler->is_stopping = true;
    g_cond_signal(&sampler->wake);
    g_mutex_unlock(&sampler->lock);
    g_thread_join(sampler->thread);
    g_ptr_array_unref(sampler->arrivals);
    g_cond_clear(&sampler->wake);
    g_mutex_clear(&sampler->lock);
    g_free(sampler);
}

void sampler_watch(Sampler *sampler, Region *region) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    g_ptr_array_add(sampler->arrivals, region_ref(region));
    g_cond_signal(&sampler->wake);
}

double sampler_late_percent(Sampler *sampler) {
    return 100 * (double)sampler->late_looks / (double)MAX(sampler->quick_looks, 1);
}
