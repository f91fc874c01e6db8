#include "client/shim/timers/readings.h"

#include "client/shim/timers/buffer.h"
#include "client/shim/timers/machine_x86_64.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { MAPS_READ_SIZE = 8192 /* holds a line with the longest path */ };

static uint64_t read_clock_ns(clockid_t clock) {
    struct timespec now = {0};
    handler_call(SYS_clock_gettime, clock, (long)&now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t readings_now_ns(void) { return read_clock_ns(CLOCK_MONOTONIC); }

static long open_file(const char *path) { return handler_call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC); }

/* The second number of the file. */
static uint64_t read_queued_ns(void) {
    char text[64] = {0};
    long fd = open_file("/proc/thread-self/schedstat");
    if (fd < 0)
        return 0;
    handler_call(SYS_read, fd, (long)text, sizeof text - 1);
    handler_call(SYS_close, fd);
    uint64_t ns = 0;
    unsigned spaces = 0;
    for (const char *at = text; *at && spaces < 2; at++)
        if (*at == ' ')
            spaces++;
        else if (spaces)
            ns = ns * 10 + (uint64_t)(*at - '0');
    return ns;
}

void readings_publish_start(uint32_t tid, uint64_t created_ns) {
    WireReading reading = {.tid = tid, .is_first = true, .at_ns = created_ns};
    handler_call(SYS_prctl, PR_GET_NAME, (long)reading.name);
    buffer_publish_reading(&reading);
}

void readings_publish_now(bool is_first) {
    struct rusage usage;
    usage.ru_nvcsw = usage.ru_nivcsw = 0;
    if (!buffer_is_read() || handler_call(SYS_getrusage, RUSAGE_THREAD, (long)&usage) != 0)
        return;
    WireReading reading = {.tid = (uint32_t)handler_call(SYS_gettid, 0),
                           .sleeps = (uint64_t)usage.ru_nvcsw,
                           .preemptions = (uint64_t)usage.ru_nivcsw};
    /* A thread that never slept was queued for all the time that it did not run, if its start is known. */
    if (reading.sleeps || is_first)
        reading.queued_ns = read_queued_ns();
    handler_call(SYS_prctl, PR_GET_NAME, (long)reading.name);
    reading.running_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    reading.at_ns = readings_now_ns();
    buffer_publish_reading(&reading);
}

/* As in "7f12-7f34 r-xp". */
static bool is_executable(const unsigned char *line, size_t length) {
    size_t space = 0;
    while (space < length && line[space] != ' ')
        space++;
    return space + 3 < length && line[space + 3] == 'x';
}

/* The record has `size` bytes that are kept, and then `fresh` more. Returns how many of those are an unfinished line.
 */
static size_t keep_executable_lines(WireRecord *record, size_t *size, size_t fresh) {
    size_t start = *size, end = *size + fresh;
    for (size_t at = start; at < end; at++) {
        if (record->bytes[at] != '\n')
            continue;
        if (is_executable(record->bytes + start, at - start)) {
            machine_copy(record->bytes + *size, record->bytes + start, at + 1 - start);
            *size += at + 1 - start;
        }
        start = at + 1;
    }
    machine_copy(record->bytes + *size, record->bytes + start, end - start);
    return end - start;
}

void readings_publish_maps(void) {
    long fd = buffer_is_read() ? open_file("/proc/thread-self/maps") : -1;
    if (fd < 0)
        return;
    size_t size = 0, unfinished = 0;
    for (WireRecord *record = buffer_take_record(WIRE_RECORD_MAPS); record;) {
        size_t room = sizeof record->bytes - size - unfinished;
        long count = handler_call(SYS_read, fd, (long)(record->bytes + size + unfinished), (long)room);
        if (count > 0)
            unfinished = keep_executable_lines(record, &size, unfinished + (size_t)count);
        if (count > 0 && size + MAPS_READ_SIZE <= sizeof record->bytes)
            continue;
        WireRecord *next = count > 0 ? buffer_take_record(WIRE_RECORD_MORE_MAPS) : NULL;
        if (next)
            machine_copy(next->bytes, record->bytes + size, unfinished);
        record->size = (uint32_t)size;
        buffer_publish_record(record);
        record = next;
        size = 0;
    }
    handler_call(SYS_close, fd);
}
