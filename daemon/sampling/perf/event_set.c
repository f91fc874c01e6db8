#include "daemon/sampling/perf/event_set.h"

#include "daemon/sampling/perf/buffer.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    COUNTER_SIDEBAND = COUNTER_QUICK + 1, /* owns the buffers, and reports mappings, forks and switches */
    COUNTER_SLOTS,
    LARGEST_BUFFER = 4 << 20,
    SMALLEST_BUFFER = 32 << 10,
    ALL_BUFFERS = 128 << 20,
    LARGEST_STACK = 32 << 10,
    STACKS_PER_BUFFER = 16,
    QUICK_STACK_DIVISOR = 4, /* short threads have shallow stacks */
    FORMAT_LOST = 1 << 4,    /* PERF_FORMAT_LOST, from Linux 6.0 */
    THREAD_SEARCHES = 4,     /* a thread that is not attached to yet may start another */
};

typedef struct {
    uint64_t id; /* first, as the key */
    int fd;
    unsigned counter, origin;
} Event;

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
    GHashTable *events; /* by id */
    GArray *threads;
    Buffer *buffers;
    struct pollfd *polled; /* the buffers, and then the caller's */
    int cpu_count;
    bool sees_kernel;
    uint64_t reported_losses;
    uint64_t spare[LARGEST_RECORD / sizeof(uint64_t)];
};

static int open_event(const struct perf_event_attr *attributes, uint32_t tid, int cpu) {
    struct perf_event_attr counting_losses = *attributes;
    counting_losses.read_format |= FORMAT_LOST;
    int fd = (int)syscall(SYS_perf_event_open, &counting_losses, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0 || errno != EINVAL)
        return fd;
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool can_open(const struct perf_event_attr *attributes, uint32_t tid) {
    struct perf_event_attr probe = *attributes;
    probe.disabled = 1;
    int fd = open_event(&probe, tid, -1);
    return fd >= 0 && close(fd) == 0;
}

static struct perf_event_attr common_attributes(const WireSampling *sampling, uint32_t type, uint64_t config) {
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = type,
                                    .config = config,
                                    .sample_type = RECORD_COMMON_FIELDS,
                                    .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .disabled = 1,
                                    .enable_on_exec = !sampling->is_attached,
                                    .inherit = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .sample_id_all = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

static void take_stacks(struct perf_event_attr *attributes, size_t buffer_size) {
    attributes->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = record_register_mask();
    attributes->sample_stack_user = (uint32_t)MIN(LARGEST_STACK, buffer_size / STACKS_PER_BUFFER);
}

static struct perf_event_attr counter_attributes(const EventSet *events, const WireSampling *sampling,
                                                 const WireCounter *counter, size_t buffer_size) {
    struct perf_event_attr attributes = common_attributes(sampling, counter->type, counter->config);
    attributes.config1 = counter->config1;
    attributes.config2 = counter->config2;
    attributes.exclude_user = counter->skips_user;
    attributes.exclude_kernel = counter->skips_kernel || !events->sees_kernel;
    /* Asking a software event for its period would make it ignore a fixed one. */
    attributes.freq = !counter->period;
    attributes.sample_period = counter->period ? counter->period : sampling->rate_hz;
    attributes.sample_type |= counter->period ? 0 : PERF_SAMPLE_PERIOD;
    if (counter->takes_stacks)
        take_stacks(&attributes, buffer_size);
    attributes.exclude_callchain_kernel = attributes.exclude_kernel;
    return attributes;
}

static bool refuse(int cause, GError **error) {
    g_autofree char *paranoia = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &paranoia, NULL, NULL);
    if (cause == EMFILE)
        return fail(error, "it has too many threads for the limit on open files; raise that with 'ulimit -n'");
    if (cause == ESRCH)
        return fail(error, "the process has ended");
    if (paranoia && g_ascii_strtoll(paranoia, NULL, 10) > 2 && cause == EACCES)
        return fail(error, "perf events are forbidden; 'sysctl kernel.perf_event_paranoid=2' allows them");
    return fail(error,
                "perf_event_open: %s; the process must be yours and not setuid, kernel.perf_event_paranoid 2 or less,"
                " and no seccomp filter may forbid the call (in a container: --cap-add PERFMON)",
                g_strerror(cause));
}

static void free_event(void *event) {
    close(((Event *)event)->fd);
    g_free(event);
}

static void add_event(EventSet *events, int fd, unsigned counter) {
    Event event = {.fd = fd, .counter = counter, .origin = events->threads->len};
    ioctl(fd, PERF_EVENT_IOC_ID, &event.id);
    g_hash_table_add(events->events, g_memdup2(&event, sizeof event));
}

static bool map_buffers(EventSet *events, const int *fds, size_t size) {
    bool all_mapped = true;
    for (int cpu = 0; cpu < events->cpu_count && all_mapped; cpu++)
        all_mapped = fds[cpu] < 0 || buffer_map(&events->buffers[cpu], fds[cpu], size);
    for (int cpu = 0; cpu < events->cpu_count; cpu++) {
        if (!all_mapped)
            buffer_unmap(&events->buffers[cpu]);
        events->polled[cpu] = (struct pollfd){.fd = fds[cpu], .events = POLLIN};
    }
    return all_mapped;
}

/* Returns the size of each buffer, or 0. */
static size_t open_buffers(EventSet *events, uint32_t tid, GPtrArray *notes, GError **error) {
    g_autofree int *fds = g_new(int, events->cpu_count);
    for (int cpu = 0; cpu < events->cpu_count; cpu++) {
        if ((fds[cpu] = open_event(&events->attributes[COUNTER_SIDEBAND], tid, cpu)) >= 0)
            add_event(events, fds[cpu], COUNTER_SIDEBAND);
        else if (errno != ENODEV) /* which is a core that is offline */
            return refuse(errno, error);
    }
    size_t size = LARGEST_BUFFER;
    while (size * (size_t)events->cpu_count > ALL_BUFFERS)
        size /= 2;
    while (size >= SMALLEST_BUFFER && !map_buffers(events, fds, size))
        size /= 2;
    static const char fix[] = "raise the locked-memory limit (ulimit -l) or kernel.perf_event_mlock_kb";
    if (size < SMALLEST_BUFFER)
        return fail(error, "perf buffers were refused; %s", fix);
    if (size < (size_t)LARGEST_STACK * STACKS_PER_BUFFER * 2)
        g_ptr_array_add(notes,
                        g_strdup_printf("perf buffers are only %zu KiB, which risks lost samples and cut stacks; %s",
                                        size >> 10, fix));
    return size;
}

static void choose_counters(EventSet *events, const WireSampling *sampling, uint32_t tid, size_t buffer_size,
                            GPtrArray *notes) {
    struct perf_event_attr waiting = common_attributes(sampling, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    waiting.sample_period = 1;
    waiting.exclude_kernel = 0;
    waiting.exclude_callchain_kernel = 1;
    take_stacks(&waiting, buffer_size);
    if ((events->sees_kernel = can_open(&waiting, tid)))
        events->attributes[COUNTER_WAITING] = waiting;
    else
        g_ptr_array_add(notes, g_strdup("the kernel withholds its own time and the stacks of short waits; "
                                        "'sysctl kernel.perf_event_paranoid=1' shows them"));
    WireCounter quick = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK, .period = QUICK_PERIOD_NS, .takes_stacks = true};
    events->attributes[COUNTER_QUICK] = counter_attributes(events, sampling, &quick, buffer_size);
    events->attributes[COUNTER_QUICK].enable_on_exec = 0;
    events->attributes[COUNTER_QUICK].sample_stack_user /= QUICK_STACK_DIVISOR;
    for (unsigned i = 0; i < sampling->counter_count; i++) {
        struct perf_event_attr attributes = counter_attributes(events, sampling, &sampling->counters[i], buffer_size);
        /* Events can be scaled up, but time that passed while its counter was off the PMU would have no stack. */
        attributes.pinned = i == 0 && attributes.type != PERF_TYPE_SOFTWARE;
        if (can_open(&attributes, tid))
            events->attributes[i] = attributes;
        else
            g_ptr_array_add(notes,
                            g_strdup_printf("%s cannot be sampled: %s", sampling->counters[i].name, g_strerror(errno)));
    }
}

static bool open_on_thread(EventSet *events, uint32_t tid, GError **error) {
    unsigned slots = events->threads->len ? COUNTER_SLOTS : COUNTER_SIDEBAND; /* the first has its sideband already */
    for (int cpu = 0; cpu < events->cpu_count; cpu++)
        for (unsigned counter = 0; counter < slots && events->buffers[cpu].page; counter++) {
            if (!events->attributes[counter].size)
                continue;
            int fd = open_event(&events->attributes[counter], tid, cpu);
            /* A thread may have ended, and on a hybrid processor an event may belong to other cores. */
            if (fd < 0 && errno != ESRCH && errno != ENOENT)
                return refuse(errno, error);
            if (fd < 0)
                continue;
            add_event(events, fd, counter);
            ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, events->buffers[cpu].fd);
        }
    g_array_append_val(events->threads, tid);
    return true;
}

static GArray *list_threads(uint64_t pid) {
    GArray *tids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree char *path = g_strdup_printf("/proc/%lu/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        uint32_t tid = (uint32_t)g_ascii_strtoull(name, NULL, 10);
        g_array_append_val(tids, tid);
    }
    return tids;
}

/* A thread that starts meanwhile may both inherit events and get its own. Record.origin tells the two apart. */
static bool open_on_all_threads(EventSet *events, uint64_t pid, uint32_t first, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, GUINT_TO_POINTER(first));
    if (!open_on_thread(events, first, error))
        return false;
    for (guint search = 0, known = 0; search < THREAD_SEARCHES && known < events->threads->len; search++) {
        known = events->threads->len;
        g_autoptr(GArray) tids = list_threads(pid);
        for (const uint32_t *tid = (uint32_t *)tids->data; tid < (uint32_t *)tids->data + tids->len; tid++)
            if (g_hash_table_add(seen, GUINT_TO_POINTER(*tid)) && !open_on_thread(events, *tid, error))
                return false;
    }
    return true;
}

/* Not always the first: the main thread may have ended while others go on. */
static uint32_t find_live_thread(const EventSet *events, uint64_t pid) {
    g_autoptr(GArray) tids = list_threads(pid);
    for (guint i = 0; i < tids->len; i++)
        if (can_open(&events->attributes[COUNTER_SIDEBAND], g_array_index(tids, uint32_t, i)) || errno != ESRCH)
            return g_array_index(tids, uint32_t, i);
    return (uint32_t)pid;
}

static void control(EventSet *events, unsigned counter, unsigned long request) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, events->events);
    for (const Event *event; g_hash_table_iter_next(&all, (void **)&event, NULL);)
        if (counter == COUNTER_SLOTS ? request == PERF_EVENT_IOC_DISABLE || event->counter != COUNTER_QUICK
                                     : event->counter == counter)
            ioctl(event->fd, request, 0);
}

static bool open_all(EventSet *events, const WireSampling *sampling, GPtrArray *notes, GError **error) {
    struct perf_event_attr *sideband = &events->attributes[COUNTER_SIDEBAND];
    *sideband = common_attributes(sampling, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    sideband->mmap = sideband->mmap2 = sideband->comm = sideband->comm_exec = sideband->task =
        sideband->context_switch = 1;
    uint32_t first = find_live_thread(events, sampling->targets[0].pid);
    size_t buffer_size = open_buffers(events, first, notes, error);
    if (!buffer_size)
        return false;
    choose_counters(events, sampling, first, buffer_size, notes);
    if (!open_on_all_threads(events, sampling->targets[0].pid, first, error))
        return false;
    if (sampling->is_attached)
        control(events, COUNTER_SLOTS, PERF_EVENT_IOC_ENABLE);
    return true;
}

EventSet *event_set_open(const WireSampling *sampling, GPtrArray *notes, GError **error) {
    EventSet *events = g_new0(EventSet, 1);
    events->events = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_event, NULL);
    events->threads = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    events->cpu_count = (int)sysconf(_SC_NPROCESSORS_CONF);
    events->buffers = g_new0(Buffer, events->cpu_count);
    events->polled = g_new0(struct pollfd, events->cpu_count + 1);
    if (open_all(events, sampling, notes, error))
        return events;
    event_set_free(events);
    return NULL;
}

void event_set_free(EventSet *events) {
    for (int cpu = 0; cpu < events->cpu_count; cpu++)
        buffer_unmap(&events->buffers[cpu]);
    g_hash_table_unref(events->events);
    g_array_unref(events->threads);
    g_free(events->buffers);
    g_free(events->polled);
    g_free(events);
}

const GArray *event_set_first_threads(const EventSet *events) { return events->threads; }

void event_set_wait(EventSet *events, int wake_fd, int timeout_ms) {
    events->polled[events->cpu_count] = (struct pollfd){.fd = wake_fd, .events = POLLIN};
    poll(events->polled, (nfds_t)events->cpu_count + 1, timeout_ms);
    for (int cpu = 0; cpu < events->cpu_count; cpu++)
        if (events->polled[cpu].revents & POLLHUP) /* its own thread has ended, and it would never block again */
            events->polled[cpu].fd = -1;
}

static Buffer *oldest_buffer(const EventSet *events, uint64_t until_ns) {
    Buffer *oldest = NULL;
    for (Buffer *buffer = events->buffers; buffer < events->buffers + events->cpu_count; buffer++) {
        uint64_t time_ns = buffer_next_time(buffer);
        if (time_ns < until_ns) {
            oldest = buffer;
            until_ns = time_ns;
        }
    }
    return oldest;
}

void event_set_read(EventSet *events, uint64_t until_ns, RecordHandler *handle, void *data) {
    for (int cpu = 0; cpu < events->cpu_count; cpu++)
        buffer_look_for_more(&events->buffers[cpu]);
    for (Buffer *buffer; (buffer = oldest_buffer(events, until_ns)); buffer_advance(buffer)) {
        const struct perf_event_header *header = buffer_next(buffer, events->spare);
        const Event *event = g_hash_table_lookup(events->events, &(uint64_t){record_event_id(header)});
        if (!event)
            continue;
        const struct perf_event_attr *attributes = &events->attributes[event->counter];
        Record record;
        record_parse(header, attributes->sample_type, attributes->sample_period, &record);
        record.counter = event->counter;
        record.origin = event->origin;
        events->reported_losses += record.type == PERF_RECORD_LOST ? record.lost : 0;
        handle(&record, data);
    }
}

bool event_set_sees_kernel(const EventSet *events) { return events->sees_kernel; }

void event_set_switch(EventSet *events, unsigned counter, bool is_on) {
    control(events, counter, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
}

void event_set_disable(EventSet *events) { control(events, COUNTER_SLOTS, PERF_EVENT_IOC_DISABLE); }

static Reading read_all(const EventSet *events, unsigned counter) {
    Reading sum = {0};
    GHashTableIter all;
    g_hash_table_iter_init(&all, events->events);
    for (const Event *event; g_hash_table_iter_next(&all, (void **)&event, NULL);) {
        Reading one = {0};
        if ((counter == COUNTER_SLOTS || event->counter == counter) && read(event->fd, &one, sizeof one) > 0) {
            sum.running_ns += one.running_ns;
            sum.lost += one.lost;
        }
    }
    return sum;
}

uint64_t event_set_take_unreported_losses(EventSet *events) {
    uint64_t before = events->reported_losses, lost = read_all(events, COUNTER_SLOTS).lost;
    events->reported_losses = MAX(before, lost);
    return events->reported_losses - before;
}

double event_set_scale(EventSet *events, unsigned counter) {
    if (!events->attributes[counter].size || events->attributes[counter].type == PERF_TYPE_SOFTWARE)
        return 1;
    Running before = events->last_running[counter],
            now = {read_all(events, counter).running_ns, read_all(events, COUNTER_SIDEBAND).running_ns};
    if (now.running_ns == before.running_ns)
        return 1;
    events->last_running[counter] = now;
    return multiplexing_scale(now.sideband_ns - before.sideband_ns, now.running_ns - before.running_ns);
}
