#include "daemon/sampling/perf/buffers.h"

#include "daemon/sampling/perf/buffer.h"
#include "daemon/sampling/perf/cpus.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* A sample with its stack takes 33 KB. */
enum {
    LARGEST_SIZE = 4 << 20,
    AMPLE_SIZE = 512 << 10,
    MODEST_SIZE = 128 << 10,
    SMALLEST_SIZE = 64 << 10,
    UNUSED_SIZE = 16 << 10, /* holds what tells of a thread's arrival on the core, but no stack */
    ALL_SIZES = 128 << 20,
    SMALL_OWN_LIMIT = 1 << 20,
    USED_FOR_NS = 1000000000,
    BETWEEN_RESIZINGS_NS = 100000000,
    AFTER_FAILURE_NS = 2000000000,
    MOST_CPUS = 8192,
};

static const char remedy[] = "raise the locked-memory limit (ulimit -l) or kernel.perf_event_mlock_kb";

typedef struct {
    Buffer buffer;
    int cpu;
    bool is_used, is_new;
    uint64_t last_record_ns;
} Core;

typedef struct {
    uint64_t time_ns; /* of its next record */
    Core *core;
} Unread;

struct Buffers {
    GArray *cpus;
    Core *cores, *end;
    Core **by_cpu;
    size_t size;        /* of a used core's buffer */
    GHashTable *events; /* by id */
    bool has_lost_records;
    uint64_t next_resizing_ns;
    struct pollfd *polled; /* the buffers, and then the caller's */
    Unread *unread;
    uint64_t spare[LARGEST_RECORD / sizeof(uint64_t)];
};

static bool map_all(Buffers *buffers, size_t size) {
    for (Core *core = buffers->cores; core < buffers->end; core++)
        if (core->buffer.size != (core->is_used ? size : UNUSED_SIZE))
            buffer_unmap(&core->buffer);
    for (Core *core = buffers->cores; core < buffers->end; core++) {
        core->is_new |= !core->buffer.page;
        if (!core->buffer.page && !buffer_map(&core->buffer, core->cpu, core->is_used ? size : UNUSED_SIZE))
            return false;
    }
    buffers->size = size;
    return true;
}

/* Only trying tells how much of the user's allowance others have left. */
static bool map_largest(Buffers *buffers, size_t largest, size_t smallest) {
    for (size_t size = largest; size >= smallest; size /= 2)
        if (map_all(buffers, size))
            return true;
    return false;
}

/* Daemons that have next to nothing of their own all live on the user's allowance, so each begins with little. */
static size_t first_size(const Buffers *buffers) {
    struct rlimit own = {0};
    getrlimit(RLIMIT_MEMLOCK, &own);
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){own.rlim_max, own.rlim_max});
    size_t size = own.rlim_max < SMALL_OWN_LIMIT && geteuid() != 0 ? MODEST_SIZE : LARGEST_SIZE;
    while (size > AMPLE_SIZE && size * buffers->cpus->len > ALL_SIZES)
        size /= 2;
    return size;
}

/* A private daemon is bound to the same cores as its command, as by mpirun. */
static void use_own_cores(Buffers *buffers) {
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE] = {0};
    sched_getaffinity(0, sizeof allowed, allowed);
    for (Core *core = buffers->cores; core < buffers->end; core++)
        core->is_used = CPU_ISSET_S((size_t)core->cpu, sizeof allowed, allowed);
}

static bool map_first(Buffers *buffers) {
    size_t largest = first_size(buffers), ample = MIN(largest, AMPLE_SIZE);
    if (map_largest(buffers, largest, ample))
        return true;
    use_own_cores(buffers);
    if (map_largest(buffers, ample, MODEST_SIZE))
        return true;
    for (Core *core = buffers->cores; core < buffers->end; core++)
        core->is_used = core->cpu == sched_getcpu();
    return map_largest(buffers, ample, SMALLEST_SIZE);
}

Buffers *buffers_new(GError **error) {
    Buffers *buffers = g_new0(Buffers, 1);
    GArray *cpus = buffers->cpus = cpus_online();
    buffers->end = buffers->cores = g_new(Core, cpus->len);
    buffers->by_cpu = g_new0(Core *, g_array_index(cpus, int, cpus->len - 1) + 1);
    for (guint i = 0; i < cpus->len; i++) {
        *buffers->end = (Core){.cpu = g_array_index(cpus, int, i), .is_used = true};
        buffers->by_cpu[g_array_index(cpus, int, i)] = buffers->end++;
    }
    buffers->events = g_hash_table_new(g_int64_hash, g_int64_equal);
    buffers->polled = g_new(struct pollfd, cpus->len + 1);
    buffers->unread = g_new(Unread, cpus->len);
    if (map_first(buffers)) {
        for (Core *core = buffers->cores; core < buffers->end; core++)
            core->is_new = false;
        return buffers;
    }
    g_autofree char *reason = errno == EMFILE ? event_explain_refusal(errno) : NULL;
    (void)fail(error, "perf buffers were refused; %s", reason ? reason : remedy);
    buffers_free(buffers);
    return NULL;
}

void buffers_free(Buffers *buffers) {
    for (Core *core = buffers->cores; core < buffers->end; core++)
        buffer_unmap(&core->buffer);
    g_array_unref(buffers->cpus);
    g_hash_table_unref(buffers->events);
    g_free(buffers->cores);
    g_free(buffers->by_cpu);
    g_free(buffers->polled);
    g_free(buffers->unread);
    g_free(buffers);
}

const GArray *buffers_cpus(const Buffers *buffers) { return buffers->cpus; }

char *buffers_describe_shortage(const Buffers *buffers) {
    if (buffers->size >= AMPLE_SIZE)
        return NULL;
    return g_strdup_printf("perf buffers are only %zu KiB, which risks lost samples; %s", buffers->size >> 10, remedy);
}

static void connect_event(const Buffers *buffers, const Event *event) {
    const Buffer *buffer = &buffers->by_cpu[event->cpu]->buffer;
    if (buffer->page)
        ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd);
}

void buffers_add_event(Buffers *buffers, Event *event) {
    g_hash_table_add(buffers->events, event);
    connect_event(buffers, event);
}

void buffers_remove_event(Buffers *buffers, const Event *event) { g_hash_table_remove(buffers->events, event); }

void buffers_wait(Buffers *buffers, int wake_fd, int timeout_ms) {
    struct pollfd *next = buffers->polled;
    for (const Core *core = buffers->cores; core < buffers->end; core++)
        if (core->buffer.page)
            *next++ = (struct pollfd){.fd = core->buffer.fd, .events = POLLIN};
    *next++ = (struct pollfd){.fd = wake_fd, .events = POLLIN};
    poll(buffers->polled, (nfds_t)(next - buffers->polled), timeout_ms);
}

static void pass_on(Buffers *buffers, const Buffer *buffer, RecordHandler *handle) {
    const struct perf_event_header *header = buffer_next(buffer, buffers->spare);
    const Event *event = g_hash_table_lookup(buffers->events, &(uint64_t){record_event_id(header)});
    if (!event && header->type != PERF_RECORD_LOST)
        return;
    buffers->has_lost_records |= header->type == PERF_RECORD_LOST;
    Record record = {.type = header->type};
    if (event) {
        record_parse(header, event->attributes->sample_type, event->attributes->sample_period, &record);
        record.counter = event->counter;
        record.origin = event->origin;
    }
    handle(&record, event ? event->owner : NULL);
}

void buffers_read(Buffers *buffers, uint64_t until_ns, RecordHandler *handle) {
    Unread *first = buffers->unread, *end = first;
    for (Core *core = buffers->cores; core < buffers->end; core++) {
        buffer_look_for_more(&core->buffer);
        *end = (Unread){buffer_next_time(&core->buffer), core};
        end += end->time_ns < until_ns;
    }
    while (first < end) {
        Unread *oldest = first;
        for (Unread *other = first + 1; other < end; other++)
            oldest = other->time_ns < oldest->time_ns ? other : oldest;
        Core *core = oldest->core;
        core->last_record_ns = oldest->time_ns;
        pass_on(buffers, &core->buffer, handle);
        buffer_advance(&core->buffer);
        if ((oldest->time_ns = buffer_next_time(&core->buffer)) >= until_ns)
            *oldest = *--end;
    }
}

static bool had_records_lately(const Core *core, uint64_t now_ns) {
    return core->last_record_ns && core->last_record_ns + USED_FOR_NS > now_ns;
}

static bool lacks_memory(const Buffers *buffers, uint64_t now_ns) {
    for (const Core *core = buffers->cores; core < buffers->end; core++)
        if (!core->buffer.page || (!core->is_used && had_records_lately(core, now_ns)))
            return true;
    return buffers->has_lost_records && buffers->size < AMPLE_SIZE;
}

/* Where not even the smallest buffers fit, the cores that have gone longest without a record do without. */
static bool give_up_a_core(Buffers *buffers) {
    Core *idlest = NULL;
    for (Core *core = buffers->cores; core < buffers->end; core++)
        if (core->is_used && (!idlest || core->last_record_ns < idlest->last_record_ns))
            idlest = core;
    if (idlest)
        idlest->is_used = false;
    return idlest;
}

bool buffers_resize(Buffers *buffers, uint64_t now_ns) {
    if (now_ns < buffers->next_resizing_ns || !lacks_memory(buffers, now_ns))
        return false;
    for (Core *core = buffers->cores; core < buffers->end; core++)
        core->is_used = had_records_lately(core, now_ns);
    for (size_t largest = AMPLE_SIZE; !map_largest(buffers, largest, SMALLEST_SIZE) && give_up_a_core(buffers);)
        largest = SMALLEST_SIZE;
    GHashTableIter all;
    g_hash_table_iter_init(&all, buffers->events);
    for (const Event *event; g_hash_table_iter_next(&all, (void **)&event, NULL);)
        if (buffers->by_cpu[event->cpu]->is_new)
            connect_event(buffers, event);
    for (Core *core = buffers->cores; core < buffers->end; core++)
        core->is_new = false;
    buffers->has_lost_records = false;
    buffers->next_resizing_ns = now_ns + (buffers->size < AMPLE_SIZE ? AFTER_FAILURE_NS : BETWEEN_RESIZINGS_NS);
    return true;
}
