/* The shim's way to the kernel. It does not use libc's wrappers, which the program may have replaced and
 * some of which are cancellation points. Everything here that can change errno belongs in a quiet section. */
#pragma once

#include "schema/wire/region.h"

#include "client/shim/core/libc.h"
#include "client/shim/core/system_call.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define PUBLIC __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define LIES_AT(offset, type, field) _Static_assert(offsetof(type, field) == (offset), "the assembly's " #offset)

/* The writing side of PEEK(). */
#define POKE(word, value) atomic_store_explicit(&(word), value, memory_order_relaxed)
#define RAISE(word, amount) POKE(word, PEEK(word) + (amount))

/* Keeps writes in order as a signal handler on this thread sees them. */
#define signal_fence() atomic_signal_fence(memory_order_seq_cst)

enum { PAGE_BYTES = 4096 };

static inline size_t whole_pages(size_t size) { return (size + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES; }

static inline uint64_t hash_word(uint64_t word) { return word * UINT64_C(0x9e3779b97f4a7c15); }

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* A quiet section runs with signals held back, so no handler re-enters it or jumps out of it. It keeps errno.
 * Hooks that fire inside one come from functions that the shim itself called, and are ignored. Sections nest. */
typedef struct {
    uint64_t signal_mask;
    int saved_errno;
    bool holds_signals;
} Quiet;

Quiet quiet_begin(void);
void quiet_end(Quiet quiet);
extern THREAD_LOCAL unsigned quiet_depth;

/* For a call of libc's outside a quiet section, which must not count as the program's if libc is traced. */
#define UNCOUNTED(...)  \
    do {                \
        quiet_depth++;  \
        signal_fence(); \
        __VA_ARGS__;    \
        signal_fence(); \
        quiet_depth--;  \
    } while (0)

/* These two keep errno. */
bool system_can_read(uintptr_t address);
bool system_on_signal_stack(void);

uint64_t system_limit(int resource);
uint64_t system_peak_rss_bytes(void); /* 0 if unknown; for the thread that calls exit() */
int system_open(const char *path);
void system_close(int fd); /* accepts a failed open's result */
/* Both end the text with NUL and return its length, which is 0 on failure. */
size_t system_read_file(const char *path, char *text, size_t size);
size_t system_read_link(const char *path, char *text, size_t size);

/* Append to a NUL-ended text; false if it would not fit. The printf family may allocate. */
bool text_append(char *text, size_t size, const char *more);
bool text_append_number(char *text, size_t size, uint64_t number, unsigned base);

/* The loader runs the program's ifunc resolvers, which may have hooks, before it gives thread-local variables their
 * first values. This runs `prepare` earlier still. The loader later overwrites whatever that sets. */
#ifdef PROFSHIM_SHARED
#define WHILE_LOADING(name, prepare)                                                                \
    __attribute__((used)) static void (*resolve_##name(void))(void) {                               \
        prepare();                                                                                  \
        return NULL;                                                                                \
    }                                                                                               \
    void name##_while_loading(void) __attribute__((ifunc("resolve_" #name), visibility("hidden"))); \
    __attribute__((used)) static void (*const resolved_##name)(void) = name##_while_loading;
#else
#define WHILE_LOADING(name, prepare) __attribute__((unused)) static void (*const unused_##name)(void) = prepare;
#endif
