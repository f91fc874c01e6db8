#include "daemon/sampling/perf/event_set.h"

#include "schema/common/process_tree.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    COUNTER_SIDEBAND = COUNTER_QUICK + 1, /* reports mappings, forks and switches, unless the first counter does */
    COUNTER_SLOTS,
    STACK_BYTES = 32 << 10,
    QUICK_STACK_BYTES = 8 << 10, /* short threads have shallow stacks */
    THREAD_SEARCHES = 4,         /* a thread that is not attached to yet may start another */
};

/* A counter that shares the PMU runs for only part of the time that the sideband event does. */
typedef struct {
    uint64_t running_ns, sideband_ns;
} Running;

typedef struct {
    uint64_t count, running_ns, lost;
} Reading;

struct EventSet {
    struct perf_event_attr attributes[COUNTER_SLOTS]; /* size 0 for one that is not in use */
    Running last_running[COUNTER_SLOTS];
    unsigned sideband, next_origin;
    GPtrArray *events;
    void *owner;
    bool sees_kernel, starts_at_exec;
};

static struct perf_event_attr inherited_attributes(const EventSet *events, uint32_t type, uint64_t config) {
    struct perf_event_attr attributes = event_attributes(type, config);
    attributes.inherit = 1;
    attributes.enable_on_exec = events->starts_at_exec;
    return attributes;
}

static void take_stacks(struct perf_event_attr *attributes) {
    attributes->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = record_register_mask();
    attributes->sample_stack_user = STACK_BYTES;
}

static struct perf_event_attr counter_attributes(const EventSet *events, const WireCounter *counter, uint32_t rate_hz) {
    struct perf_event_attr attributes = inherited_attributes(events, counter->type, counter->config);
    attributes.config1 = counter->config1;
    attributes.config2 = counter->config2;
    attributes.exclude_user = counter->skips_user;
    attributes.exclude_kernel = counter->skips_kernel || !events->sees_kernel;
    /* Asking a software event for its period would make it ignore a fixed one. */
    attributes.freq = !counter->period;
    attributes.sample_period = counter->period ? counter->period : rate_hz;
    attributes.sample_type |= counter->period ? 0 : PERF_SAMPLE_PERIOD;
    if (counter->takes_stacks)
        take_stacks(&attributes);
    attributes.exclude_callchain_kernel = attributes.exclude_kernel;
    return attributes;
}

static void choose_counters(EventSet *events, const WireSampling *sampling, GPtrArray *notes) {
    struct perf_event_attr waiting = inherited_attributes(events, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    waiting.sample_period = 1;
    waiting.exclude_kernel = 0;
    waiting.exclude_callchain_kernel = 1;
    take_stacks(&waiting);
    if ((events->sees_kernel = event_is_allowed(&waiting)))
        events->attributes[COUNTER_WAITING] = waiting;
    else
        g_ptr_array_add(notes, g_strdup("the kernel withholds its own time and the stacks of short waits; "
                                        "'sysctl kernel.perf_event_paranoid=1' shows them"));
    WireCounter quick = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK, .period = QUICK_PERIOD_NS, .takes_stacks = true};
    events->attributes[COUNTER_QUICK] = counter_attributes(events, &quick, 0);
    events->attributes[COUNTER_QUICK].enable_on_exec = 0;
    events->attributes[COUNTER_QUICK].sample_stack_user = QUICK_STACK_BYTES;
    for (unsigned i = 0; i < sampling->counter_count; i++) {
        struct perf_event_attr attributes = counter_attributes(events, &sampling->counters[i], sampling->rate_hz);
        /* Events can be scaled up, but time that passed while its counter was off the PMU would have no stack. */
        attributes.pinned = i == 0 && attributes.type != PERF_TYPE_SOFTWARE;
        if (event_is_allowed(&attributes))
            events->attributes[i] = attributes;
        else
            g_ptr_array_add(notes,
                            g_strdup_printf("%s cannot be sampled: %s", sampling->counters[i].name, g_strerror(errno)));
    }
}

/* Every event is copied for each core into each new thread, so the sideband has its own only beside a PMU's clock. */
static void choose_sideband(EventSet *events) {
    bool has_software_clock = events->attributes[0].size && events->attributes[0].type == PERF_TYPE_SOFTWARE;
    events->sideband = has_software_clock ? 0 : COUNTER_SIDEBAND;
    struct perf_event_attr *sideband = &events->attributes[events->sideband];
    if (!has_software_clock)
        *sideband = inherited_attributes(events, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    sideband->mmap = sideband->mmap2 = sideband->comm = sideband->comm_exec = sideband->task =
        sideband->context_switch = 1;
}

static void free_event(void *event) {
    close(((Event *)event)->fd);
    g_free(event);
}

static bool are_events_allowed(const EventSet *events, GError **error) {
    struct perf_event_attr dummy = inherited_attributes(events, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    g_autofree char *reason = event_is_allowed(&dummy) ? NULL : event_explain_refusal(errno);
    return !reason || fail(error, "%s", reason);
}

EventSet *event_set_new(const WireSampling *sampling, bool starts_at_exec, void *owner, GPtrArray *notes,
                        GError **error) {
    EventSet events = {.owner = owner, .starts_at_exec = starts_at_exec};
    if (!are_events_allowed(&events, error))
        return NULL;
    choose_counters(&events, sampling, notes);
    choose_sideband(&events);
    events.events = g_ptr_array_new_with_free_func(free_event);
    return g_memdup2(&events, sizeof events);
}

EventSet *event_set_new_clock(uint64_t period_ns, void *owner, GError **error) {
    EventSet events = {.owner = owner, .sees_kernel = true};
    if (!are_events_allowed(&events, error))
        return NULL;
    WireCounter clock = {.type = PERF_TYPE_SOFTWARE,
                         .config = PERF_COUNT_SW_CPU_CLOCK,
                         .period = (uint32_t)period_ns,
                         .takes_stacks = true};
    struct perf_event_attr with_kernel = counter_attributes(&events, &clock, 0);
    events.sees_kernel = event_is_allowed(&with_kernel);
    events.attributes[0] = counter_attributes(&events, &clock, 0);
    choose_sideband(&events);
    events.attributes[0].context_switch = 0;
    events.events = g_ptr_array_new_with_free_func(free_event);
    return g_memdup2(&events, sizeof events);
}

void event_set_free(EventSet *events) {
    g_ptr_array_unref(events->events);
    g_free(events);
}

void opened_process_free(OpenedProcess *process) {
    g_array_unref(process->tids);
    g_ptr_array_unref(process->events);
    g_free(process);
}

/* Returns 0 or an errno. */
static int open_on_core(const EventSet *events, OpenedProcess *process, uint32_t tid, int cpu, int fd_limit) {
    for (unsigned counter = 0; counter < COUNTER_SLOTS; counter++) {
        const struct perf_event_attr *attributes = &events->attributes[counter];
        if (!attributes->size)
            continue;
        Event event = {.fd = event_open(attributes, tid, cpu),
                       .cpu = cpu,
                       .counter = counter,
                       .origin = process->first_origin + process->tids->len,
                       .attributes = attributes,
                       .owner = events->owner};
        if (event.fd < 0 && (errno == ENOENT || errno == ENODEV)) /* it is for cores of another kind */
            continue;
        if (event.fd < 0)
            return errno;
        ioctl(event.fd, PERF_EVENT_IOC_ID, &event.id);
        g_ptr_array_add(process->events, g_memdup2(&event, sizeof event));
        if (event.fd >= fd_limit)
            return EMFILE;
    }
    return 0;
}

static int open_on_thread(const EventSet *events, OpenedProcess *process, uint32_t tid, const GArray *cpus,
                          int fd_limit) {
    guint before = process->events->len;
    int cause = 0;
    for (guint i = 0; i < cpus->len && !cause; i++)
        cause = open_on_core(events, process, tid, g_array_index(cpus, int, i), fd_limit);
    if (cause)
        g_ptr_array_set_size(process->events, (gint)before);
    else
        g_array_append_val(process->tids, tid);
    return cause == ESRCH ? 0 : cause; /* even the main thread may have ended while others go on */
}

/* A thread that starts meanwhile may both inherit events and get its own. Record.origin tells the two apart. */
OpenedProcess *event_set_open(EventSet *events, uint32_t pid, const GArray *cpus, int fd_limit) {
    OpenedProcess *process = g_new(OpenedProcess, 1);
    *process = (OpenedProcess){pid, g_array_new(FALSE, FALSE, sizeof(uint32_t)), events->next_origin,
                               g_ptr_array_new_with_free_func(free_event)};
    GHashTable *seen = g_hash_table_new(NULL, NULL);
    int cause = 0;
    for (guint search = 0, known = G_MAXUINT; search < THREAD_SEARCHES && known != process->tids->len; search++) {
        known = process->tids->len;
        g_autoptr(GArray) tids = process_threads(pid);
        for (guint i = 0; i < tids->len && !cause; i++)
            if (g_hash_table_add(seen, GUINT_TO_POINTER(g_array_index(tids, uint32_t, i))))
                cause = open_on_thread(events, process, g_array_index(tids, uint32_t, i), cpus, fd_limit);
    }
    g_hash_table_unref(seen);
    events->next_origin += process->tids->len;
    if (!cause && process->tids->len)
        return process;
    opened_process_free(process);
    errno = cause ? cause : ESRCH;
    return NULL;
}

void event_set_connect(EventSet *events, const OpenedProcess *process, Buffers *buffers) {
    for (guint i = 0; i < process->events->len; i++) {
        Event *event = process->events->pdata[i];
        g_ptr_array_add(events->events, event);
        buffers_add_event(buffers, event);
        if (!events->starts_at_exec && event->counter != COUNTER_QUICK)
            ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
    }
    g_free(g_ptr_array_steal(process->events, NULL));
}

void event_set_disconnect(EventSet *events, Buffers *buffers) {
    for (guint i = 0; i < events->events->len; i++)
        buffers_remove_event(buffers, events->events->pdata[i]);
}

bool event_set_sees_kernel(const EventSet *events) { return events->sees_kernel; }

static void control(EventSet *events, unsigned counter, unsigned long request) {
    for (guint i = 0; i < events->events->len; i++) {
        const Event *event = events->events->pdata[i];
        if (counter == COUNTER_SLOTS || event->counter == counter)
            ioctl(event->fd, request, 0);
    }
}

void event_set_switch(EventSet *events, unsigned counter, bool is_on) {
    control(events, counter, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
}

void event_set_disable(EventSet *events) { control(events, COUNTER_SLOTS, PERF_EVENT_IOC_DISABLE); }

/* Returns whether the readings have `lost`. */
static bool read_all(const EventSet *events, unsigned counter, Reading *sum) {
    bool has_lost = false;
    *sum = (Reading){0};
    for (guint i = 0; i < events->events->len; i++) {
        const Event *event = events->events->pdata[i];
        Reading one = {0};
        if (counter == COUNTER_SLOTS || event->counter == counter)
            has_lost |= read(event->fd, &one, sizeof one) == sizeof one;
        sum->running_ns += one.running_ns;
        sum->lost += one.lost;
    }
    return has_lost;
}

bool event_set_count_losses(const EventSet *events, uint64_t *lost) {
    Reading sum;
    bool is_counted = read_all(events, COUNTER_SLOTS, &sum);
    *lost = sum.lost;
    return is_counted;
}

double event_set_scale(EventSet *events, unsigned counter) {
    if (!events->attributes[counter].size || events->attributes[counter].type == PERF_TYPE_SOFTWARE)
        return 1;
    Reading own, sideband;
    read_all(events, counter, &own);
    read_all(events, events->sideband, &sideband);
    Running before = events->last_running[counter], now = {own.running_ns, sideband.running_ns};
    if (now.running_ns == before.running_ns)
        return 1;
    events->last_running[counter] = now;
    return multiplexing_scale(now.sideband_ns - before.sideband_ns, now.running_ns - before.running_ns);
}
