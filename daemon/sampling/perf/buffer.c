#include "daemon/sampling/perf/buffer.h"

#include "daemon/sampling/perf/event.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool buffer_map(Buffer *buffer, int cpu, size_t size) {
    struct perf_event_attr idle = event_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    int fd = event_open(&idle, (uint32_t)getpid(), cpu);
    if (fd < 0)
        return false;
    void *page = mmap(NULL, (size_t)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        close(fd);
    else
        *buffer = (Buffer){.page = page, .size = size, .fd = fd};
    return page != MAP_FAILED;
}

void buffer_unmap(Buffer *buffer) {
    if (!buffer->page)
        return;
    munmap(buffer->page, (size_t)getpagesize() + buffer->size);
    close(buffer->fd);
    *buffer = (Buffer){0};
}

static const void *at(const Buffer *buffer, uint64_t position) {
    return (const char *)buffer->page + buffer->page->data_offset + position % buffer->size;
}

void buffer_look_for_more(Buffer *buffer) {
    /* Pairs with the kernel's barrier before it writes data_head. */
    if (buffer->page)
        buffer->head = __atomic_load_n(&buffer->page->data_head, __ATOMIC_ACQUIRE);
}

/* Records are made of whole words, so no field wraps. */
uint64_t buffer_next_time(const Buffer *buffer) {
    if (buffer->tail == buffer->head)
        return UINT64_MAX;
    return *(const uint64_t *)at(buffer, buffer->tail + record_time_offset(at(buffer, buffer->tail)));
}

const struct perf_event_header *buffer_next(const Buffer *buffer, uint64_t *spare) {
    const struct perf_event_header *header = at(buffer, buffer->tail);
    size_t before_end = buffer->size - buffer->tail % buffer->size;
    if (header->size <= before_end)
        return header;
    memcpy(spare, header, before_end);
    memcpy((char *)spare + before_end, at(buffer, 0), header->size - before_end);
    return (const struct perf_event_header *)spare;
}

void buffer_advance(Buffer *buffer) {
    buffer->tail += ((const struct perf_event_header *)at(buffer, buffer->tail))->size;
    /* Pairs with the kernel's read of data_tail: we are done with the record before it is overwritten. */
    __atomic_store_n(&buffer->page->data_tail, buffer->tail, __ATOMIC_RELEASE);
}
