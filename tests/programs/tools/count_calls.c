/* The plainest possible counter, to check profd against. Link it, without hooks of its own, into a single-threaded,
 * position-independent program with -Wl,--wrap=__cyg_profile_func_enter. At exit it writes "offset|calls" for each
 * function to counts.txt. Both count the same run, because a program's calls may vary with its addresses. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

enum { MAX_OFFSET = 1 << 23, PAGE_SIZE = 4096 };

static uint64_t calls_at[MAX_OFFSET];
static uintptr_t base;

__attribute__((constructor)) static void find_base(void) { base = getauxval(AT_PHDR) / PAGE_SIZE * PAGE_SIZE; }

void __real___cyg_profile_func_enter(void *function, void *call_site);

/* Build with -O2: the real hook must be tail-called, so that it sees the function's own frame. */
void __wrap___cyg_profile_func_enter(void *function, void *call_site) {
    uintptr_t offset = (uintptr_t)function - base;
    if (offset >= MAX_OFFSET)
        abort();
    calls_at[offset]++;
    __real___cyg_profile_func_enter(function, call_site);
}

__attribute__((destructor)) static void write_counts(void) {
    FILE *file = fopen("counts.txt", "w");
    if (!file)
        abort();
    for (size_t offset = 0; offset < MAX_OFFSET; offset++)
        if (calls_at[offset])
            fprintf(file, "%zu|%lu\n", offset, calls_at[offset]);
    fclose(file);
}
