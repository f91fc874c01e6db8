/* Instructions that C has no words for. They call nothing and touch no thread-local variable. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t machine_ticks(void) { return __builtin_ia32_rdtsc(); }

/* No later instruction starts until all earlier ones are done. */
__attribute__((always_inline)) static inline void machine_fence(void) { __asm__ volatile("lfence"); }

/* These four are one instruction each, so a signal handler cannot come between. Another thread can. */
static inline void machine_increment(_Atomic uint64_t *count) { __asm__("incq %0" : "+m"(*(uint64_t *)count)); }
static inline void machine_add(_Atomic int64_t *sum, int64_t more) {
    __asm__("addq %1, %0" : "+m"(*(int64_t *)sum) : "er"(more));
}

static inline int64_t machine_add_and_get(_Atomic int64_t *sum, int64_t more) {
    int64_t before = more;
    __asm__("xaddq %1, %0" : "+m"(*(int64_t *)sum), "+r"(before));
    return before + more;
}

/* Returns what it found, and stores `wanted` only if that was `expected`. */
// NOLINTNEXTLINE(readability-non-const-parameter): the instruction writes to it
__attribute__((always_inline)) static inline uintptr_t machine_swap_if(uintptr_t *word, uintptr_t expected,
                                                                       uintptr_t wanted) {
    __asm__ volatile("cmpxchg %2, %1" : "+a"(expected), "+m"(*word) : "r"(wanted) : "cc", "memory");
    return expected;
}

static inline void machine_copy(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void machine_fill(void *to, uint8_t byte, size_t size) {
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
}

static inline uintptr_t machine_thread_pointer(void) {
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* The processor's own, against which it checks each return. Without one the instruction does nothing. */
static inline int machine_has_shadow_stack(void) {
    uintptr_t top = 0;
    __asm__ volatile("rdsspq %0" : "+r"(top));
    return top != 0;
}

/* A failure is a negative error number. */
static inline long machine_system_call(long number, const long arguments[6]) {
    register long r10 __asm__("r10") = arguments[3], r8 __asm__("r8") = arguments[4], r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
