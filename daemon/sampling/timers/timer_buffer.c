#include "daemon/sampling/timers/timer_buffer.h"

#include "schema/common/command_line.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_UNCLAIMED = 8192, CLAIM_US = 5 * G_USEC_PER_SEC /* for which a buffer outlasts its process */ };

static GMutex lock; /* guards the two below */
static GQueue unclaimed;
static gint64 next_pruning_us;

static void prune(gint64 now_us) {
    if (unclaimed.length >= MOST_UNCLAIMED)
        timer_buffer_free(g_queue_pop_head(&unclaimed));
    if (now_us < next_pruning_us)
        return;
    next_pruning_us = now_us + G_USEC_PER_SEC;
    for (GList *link = unclaimed.head, *next; link; link = next) {
        TimerBuffer *buffer = link->data;
        next = link->next;
        if (now_us - buffer->arrived_us > CLAIM_US && kill((pid_t)buffer->pid, 0) != 0 && errno == ESRCH) {
            timer_buffer_free(buffer);
            g_queue_delete_link(&unclaimed, link);
        }
    }
}

/* A file that could shrink would raise SIGBUS here. */
static bool map_file(TimerBuffer *buffer, int fd) {
    struct stat file;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &file) != 0 || file.st_size < (off_t)sizeof(WireTimerBuffer))
        return false;
    buffer->size = (size_t)file.st_size;
    size_t count = (buffer->size - sizeof(WireTimerBuffer)) / sizeof(WireRecord);
    if (count > WIRE_MOST_TIMER_RECORDS)
        return false;
    buffer->record_count = (uint32_t)count;
    buffer->shared = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return buffer->shared != MAP_FAILED;
}

/* Opened anew, so that the lock is this mapping's alone and goes with it. */
static TimerBuffer *open_buffer(const char *path, uint32_t pid) {
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return NULL;
    TimerBuffer buffer = {.pid = pid, .arrived_us = g_get_monotonic_time()};
    bool is_mapped = flock(fd, LOCK_EX | LOCK_NB) == 0 && map_file(&buffer, fd);
    close(fd);
    if (!is_mapped)
        return NULL;
    buffer.own_pid = buffer.shared->pid;
    buffer.shared->is_abandoned = false;
    return g_memdup2(&buffer, sizeof buffer);
}

TimerBuffer *timer_buffer_find(uint32_t pid) {
    g_autofree char *folder_path = g_strdup_printf("/proc/%u/fd", pid);
    g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(folder_path, name, NULL);
        g_autofree char *target = g_file_read_link(path, NULL);
        if (target && g_str_has_prefix(target, "/memfd:" WIRE_TIMERS_NAME))
            return open_buffer(path, pid);
    }
    return NULL;
}

bool timer_buffers_add(int fd, int pid, const WireIdentity *identity) {
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    TimerBuffer *buffer = pid > 0 && fcntl(fd, F_GET_SEALS) >= 0 ? open_buffer(path, (uint32_t)pid) : NULL;
    close(fd);
    if (!buffer)
        return false;
    buffer->run_is_given = identity->run_is_given;
    buffer->run = identity->run;
    buffer->started_at_ns = identity->started_at_ns;
    buffer->command = command_line_join(identity->command, MIN(identity->command_size, sizeof identity->command - 1));
    memcpy(buffer->lineage, identity->lineage, sizeof buffer->lineage);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    prune(buffer->arrived_us);
    g_queue_push_tail(&unclaimed, buffer);
    return true;
}

TimerBuffer *timer_buffers_claim(bool (*wanted)(const TimerBuffer *buffer, void *data), void *data) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    for (GList *link = unclaimed.head; link; link = link->next) {
        TimerBuffer *buffer = link->data;
        if (wanted(buffer, data)) {
            g_queue_delete_link(&unclaimed, link);
            return buffer;
        }
    }
    return NULL;
}

void timer_buffer_free(TimerBuffer *buffer) {
    if (!buffer)
        return;
    buffer->shared->is_abandoned = true;
    munmap(buffer->shared, buffer->size);
    g_free(buffer->command);
    g_free(buffer);
}

/* Pairs with the release in the shim's buffer.c: we see a whole place or none of it. */
static bool is_ready(_Atomic uint8_t *state) {
    return atomic_load_explicit(state, memory_order_acquire) == WIRE_PLACE_READY;
}

/* Pairs with the shim's take_place(): we have copied a place before it is reused. */
static void set_free(_Atomic uint8_t *state) { atomic_store_explicit(state, WIRE_PLACE_FREE, memory_order_release); }

static int earlier_reading_first(const void *one, const void *other) {
    uint64_t a = ((const WireReading *)one)->at_ns, b = ((const WireReading *)other)->at_ns;
    return (a > b) - (a < b);
}

static void drain_readings(WireTimerBuffer *shared, const TimerBufferReader *reader, void *data) {
    g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(WireReading));
    uint32_t used = shared->readings_used;
    for (uint32_t i = 0; i < MIN(used, WIRE_TIMER_READINGS); i++)
        if (is_ready(&shared->reading_states[i])) {
            g_array_append_val(readings, shared->readings[i]);
            set_free(&shared->reading_states[i]);
        }
    g_array_sort(readings, earlier_reading_first);
    for (guint i = 0; reader && i < readings->len; i++) {
        WireReading *reading = &g_array_index(readings, WireReading, i);
        reading->name[sizeof reading->name - 1] = '\0';
        reader->take_reading(reading, data);
    }
}

typedef struct {
    uint64_t sequence;
    uint32_t index, kind;
} Ready;

static int earlier_record_first(const void *one, const void *other) {
    uint64_t a = ((const Ready *)one)->sequence, b = ((const Ready *)other)->sequence;
    return (a > b) - (a < b);
}

/* Those that become ready during the search are left, since it may have passed an earlier one. */
static GArray *find_ready_records(const TimerBuffer *buffer) {
    WireTimerBuffer *shared = buffer->shared;
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Ready));
    uint64_t end = shared->next_sequence;
    uint32_t used = shared->records_used;
    for (uint32_t i = 0; i < MIN(used, buffer->record_count); i++) {
        if (!is_ready(&shared->record_states[i]))
            continue;
        Ready ready = {shared->records[i].sequence, i, shared->records[i].kind};
        if (ready.sequence < end)
            g_array_append_val(all, ready);
    }
    g_array_sort(all, earlier_record_first);
    return all;
}

static bool copy_record(WireRecord *copy, const WireRecord *shared) {
    memcpy(copy, shared, offsetof(WireRecord, chain));
    atomic_signal_fence(memory_order_seq_cst); /* so that the sizes are not read again */
    if (copy->size > sizeof copy->bytes || copy->chain_length > WIRE_TIMER_CHAIN_LENGTH)
        return false;
    memcpy(copy->chain, shared->chain, copy->chain_length * sizeof *copy->chain);
    memcpy(copy->bytes, shared->bytes, copy->size);
    return true;
}

/* Reads the samples from `first` on, up to and with the next mappings. Returns where it stopped. */
static guint read_stretch(const WireRecord *records, const GArray *all, guint first, const TimerBufferReader *reader,
                          void *data) {
    const Ready *ready = (const Ready *)all->data;
    g_autofree WireRecord *copy = g_new(WireRecord, 1);
    g_autoptr(GString) maps = g_string_new(NULL);
    guint end = first;
    for (guint i = first; i < all->len && !(maps->len && ready[i].kind == WIRE_RECORD_MAPS); i++) {
        bool is_text = ready[i].kind == (maps->len ? WIRE_RECORD_MORE_MAPS : WIRE_RECORD_MAPS);
        if (is_text && copy_record(copy, &records[ready[i].index]))
            g_string_append_len(maps, (const char *)copy->bytes, copy->size);
        if (is_text || !maps->len)
            end = i + 1;
    }
    if (maps->len)
        reader->take_maps(maps->str, data);
    for (guint i = first; i < end; i++)
        if (ready[i].kind == WIRE_RECORD_SAMPLE && copy_record(copy, &records[ready[i].index]))
            reader->take_sample(copy, data);
    if (maps->len)
        reader->end_maps(data);
    return end;
}

uint64_t timer_buffer_drain(TimerBuffer *buffer, const TimerBufferReader *reader, void *data) {
    WireTimerBuffer *shared = buffer->shared;
    g_autoptr(GArray) all = find_ready_records(buffer);
    drain_readings(shared, reader, data);
    for (guint done = 0; reader && done < all->len;)
        done = read_stretch(shared->records, all, done, reader, data);
    for (guint i = 0; i < all->len; i++)
        set_free(&shared->record_states[g_array_index(all, Ready, i).index]);
    uint64_t dropped = shared->dropped_samples, fresh = (uint32_t)(dropped - buffer->reported_drops);
    buffer->reported_drops = dropped;
    return fresh;
}
