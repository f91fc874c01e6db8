#include "client/shim/timers/buffer.h"

#include "client/shim/handover.h"
#include "client/shim/memory.h"
#include "client/shim/timers/machine_x86_64.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { FEWEST_RECORDS = 8, USUAL_RECORDS = 256, RECORDS_PER_CORE = 48, MASK_WORDS = 128 };

/* The kernel wipes this page in a child, however it was forked. */
static struct {
    alignas(PAGE_BYTES) _Atomic(WireTimerBuffer *) shared;
    uint32_t record_count;
} buffer;

static Descriptor file; /* a forked child has its parent's */

static size_t size_for(size_t records) { return sizeof(WireTimerBuffer) + records * sizeof(WireRecord); }

static uint32_t wanted_records(void) {
    uint64_t mask[MASK_WORDS];
    uint32_t count = USUAL_RECORDS;
    long size = system_call(SYS_sched_getaffinity, 0, sizeof mask, mask);
    for (long i = 0; i < size / (long)sizeof *mask; i++)
        count += RECORDS_PER_CORE * (uint32_t)__builtin_popcountll(mask[i]); // NOLINT: the kernel has filled it
    return count < WIRE_MOST_TIMER_RECORDS ? count : WIRE_MOST_TIMER_RECORDS;
}

/* Sizing a file above RLIMIT_FSIZE would raise SIGXFSZ. A forked child has its parent's booking. */
static uint32_t allowed_records(void) {
    static uint32_t booked;
    uint64_t most = system_limit(RLIMIT_FSIZE);
    for (uint32_t count = booked ? 0 : wanted_records(); count >= FEWEST_RECORDS && !booked; count /= 2)
        if (size_for(count) <= most && memory_reserve(size_for(count)))
            booked = count;
    return size_for(booked) <= most ? booked : 0;
}

/* Asking for a page gets an error where touching it would get SIGBUS. Kernels before 5.14 do not know the advice. */
static bool populate(const void *start, size_t size) {
    size_t offset = (uintptr_t)start % PAGE_BYTES;
    long result =
        handler_call(SYS_madvise, (long)((uintptr_t)start - offset), (long)(size + offset), MADV_POPULATE_WRITE);
    return result == 0 || result == -EINVAL || result == -EPERM;
}

static WireTimerBuffer *map_file(int fd, size_t size) {
    if (system_call(SYS_ftruncate, fd, size) != 0 ||
        system_call(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return NULL;
    void *shared = (void *)system_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0L);
    if (shared == MAP_FAILED)
        return NULL;
    system_call(SYS_madvise, shared, size, MADV_DONTDUMP);
    system_call(SYS_madvise, shared, size, MADV_DONTFORK);
    return shared;
}

bool buffer_open(const WireIdentity *identity) {
    descriptor_close(&file);
    uint32_t count = allowed_records();
    if (!count || system_call(SYS_madvise, &buffer, sizeof buffer, MADV_WIPEONFORK) != 0)
        return false;
    int fd = (int)system_call(SYS_memfd_create, WIRE_TIMERS_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    WireTimerBuffer *shared = fd < 0 ? NULL : map_file(fd, size_for(count));
    bool is_open = shared && populate(shared, offsetof(WireTimerBuffer, readings));
    if (is_open)
        shared->pid = (uint32_t)identity->lineage[0].pid;
    is_open = is_open && handover_timers(identity, fd);
    if (is_open && descriptor_limit_allows())
        file = descriptor_keep(fd);
    else
        system_close(fd);
    if (shared && !is_open)
        system_call(SYS_munmap, shared, size_for(count));
    buffer.record_count = count;
    buffer.shared = is_open ? shared : NULL;
    return is_open;
}

bool buffer_is_open(void) { return buffer.shared; }

bool buffer_is_read(void) { return buffer.shared && !PEEK(buffer.shared->is_abandoned); }

typedef struct {
    _Atomic uint8_t *states;
    _Atomic uint32_t *used;
    uint32_t count;
    char *places;
    size_t place_size;
} Table;

static void *take_place(const Table *table) {
    for (uint32_t i = 0; i < table->count; i++) {
        uint8_t state = WIRE_PLACE_FREE;
        /* Pairs with the release in profd's timer_buffer_drain(): it has copied a place before we reuse it. */
        if (PEEK(table->states[i]) != state ||
            !atomic_compare_exchange_strong(&table->states[i], &state, WIRE_PLACE_TAKEN))
            continue;
        char *place = table->places + i * table->place_size;
        uint32_t used = *table->used;
        if (i >= used && !populate(place, table->place_size)) {
            table->states[i] = WIRE_PLACE_FREE;
            return NULL;
        }
        while (i >= used && !atomic_compare_exchange_weak(table->used, &used, i + 1)) {
        }
        return place;
    }
    return NULL;
}

WireRecord *buffer_take_record(WireRecordKind kind) {
    WireTimerBuffer *shared = buffer.shared;
    if (!shared)
        return NULL;
    WireRecord *record = take_place(&(Table){shared->record_states, &shared->records_used, buffer.record_count,
                                             (char *)shared->records, sizeof *record});
    if (record) {
        record->kind = kind;
        record->size = record->chain_length = 0;
    } else if (kind == WIRE_RECORD_SAMPLE) {
        shared->dropped_samples++;
    }
    return record;
}

/* The stores of a state pair with the acquire in profd's timer_buffer_drain(): it sees a whole place or none of it. */
void buffer_publish_record(WireRecord *record) {
    WireTimerBuffer *shared = buffer.shared;
    record->sequence = shared->next_sequence++;
    atomic_store_explicit(&shared->record_states[record - shared->records], WIRE_PLACE_READY, memory_order_release);
}

void buffer_publish_reading(const WireReading *reading) {
    WireTimerBuffer *shared = buffer.shared;
    WireReading *place = shared ? take_place(&(Table){shared->reading_states, &shared->readings_used,
                                                      WIRE_TIMER_READINGS, (char *)shared->readings, sizeof *place})
                                : NULL;
    if (!place)
        return;
    machine_copy(place, reading, sizeof *place);
    atomic_store_explicit(&shared->reading_states[place - shared->readings], WIRE_PLACE_READY, memory_order_release);
}
