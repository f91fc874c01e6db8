#include "client/shim/core/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum { CACHE_LINE = 64, FIRST_CHUNK = 64 << 10, LARGEST_CHUNK = 2 << 20, SHARE_OF_LIMIT = 16 };

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
    size_t size;
} ArenaChunk;

static _Atomic size_t reserved;

bool memory_reserve(size_t size) {
    uint64_t address_space = system_limit(RLIMIT_AS), data = system_limit(RLIMIT_DATA);
    if (reserved + size > (address_space < data ? address_space : data) / SHARE_OF_LIMIT) {
        errno = ENOMEM;
        return false;
    }
    reserved += size;
    return true;
}

void *memory_map(size_t size) {
    if (!memory_reserve(size))
        return NULL;
    void *memory =
        (void *)system_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    if (memory != MAP_FAILED)
        return memory;
    reserved -= size;
    return NULL;
}

void memory_unmap(void *memory, size_t size) {
    if (memory && memory != MAP_FAILED)
        system_call(SYS_munmap, memory, size);
    reserved -= size;
}

void *memory_for_good(size_t size) {
    static _Atomic uintptr_t next; /* in the newest page, of which other threads' may be left unused */
    size = (size + sizeof(uintptr_t) - 1) & -sizeof(uintptr_t);
    uintptr_t start = next;
    while (start && start % PAGE_BYTES + size < PAGE_BYTES)
        if (atomic_compare_exchange_weak(&next, &start, start + size))
            return (void *)start;
    char *page = memory_map(PAGE_BYTES);
    if (page)
        next = (uintptr_t)page + size;
    return page;
}

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static bool arena_grow(Arena *arena, size_t needed) {
    size_t size = arena->newest ? 2 * arena->newest->size : FIRST_CHUNK;
    if (size > LARGEST_CHUNK)
        size = LARGEST_CHUNK;
    if (size < needed + CACHE_LINE)
        size = round_up(needed + CACHE_LINE, PAGE_BYTES);
    ArenaChunk *chunk = memory_map(size);
    if (!chunk)
        return false;
    *chunk = (ArenaChunk){.previous = arena->newest, .size = size};
    signal_fence(); /* another thread may fork now, and its child frees this list */
    *arena = (Arena){.newest = chunk, .next = (char *)chunk + CACHE_LINE, .end = (char *)chunk + size};
    return true;
}

void *arena_allocate(Arena *arena, size_t size) {
    size = round_up(size, CACHE_LINE);
    if ((size_t)(arena->end - arena->next) < size && !arena_grow(arena, size))
        return NULL;
    arena->next += size;
    return arena->next - size;
}

void *arena_allocate_small(Arena *arena, size_t size) {
    size = round_up(size, sizeof(uintptr_t));
    if ((size_t)(arena->end - arena->next) < size && !arena_grow(arena, size))
        return NULL;
    return arena->end -= size;
}

void arena_free(Arena arena) {
    for (ArenaChunk *chunk = arena.newest, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        memory_unmap(chunk, chunk->size);
    }
}
