// flags: -fno-builtin
// exit: 0
// calls: make_block 20000
// edge: main make_block 20000
// edge: make_block malloc 20000
// edge: make_block free 20000
/* The allocator is instrumented and is not reentrant: the program exits with 3 if a
 * hook allocates from inside it. Totals for malloc depend on libc and are not stated. */
#include <stddef.h>
#include <string.h>

enum { HEADER = 64 };

static _Alignas(HEADER) char arena[256 << 20];
static size_t used;
static _Thread_local volatile int inside;
static volatile long reentered, blocks;

__attribute__((noinline)) static char *carve(size_t size) {
    size_t span = HEADER + (size + HEADER - 1) / HEADER * HEADER;
    size_t end = __atomic_add_fetch(&used, span, __ATOMIC_RELAXED);

    if (size > sizeof arena || end > sizeof arena)
        return NULL;
    memcpy(arena + end - span, &size, sizeof size);
    return arena + end - span + HEADER;
}

__attribute__((noinline)) void *malloc(size_t size) {
    reentered += inside++;
    void *block = carve(size);
    inside--;
    return block;
}

__attribute__((noinline)) void free(void *block) { __asm__ volatile("" : : "r"(block)); }

__attribute__((noinline)) void *calloc(size_t count, size_t size) {
    return __builtin_mul_overflow(count, size, &size) ? NULL : malloc(size);
}

__attribute__((noinline)) void *realloc(void *old, size_t size) {
    size_t old_size;
    void *block = malloc(size);

    if (!old || !block)
        return block;
    memcpy(&old_size, (char *)old - HEADER, sizeof old_size);
    return memcpy(block, old, old_size < size ? old_size : size);
}

__attribute__((noinline)) static void make_block(void) {
    void *block = malloc(24);

    blocks += block != NULL;
    free(block);
}

int main(void) {
    for (int i = 0; i < 20000; i++)
        make_block();
    return reentered ? 3 : blocks != 20000;
}
