/* The signal handler's way to the kernel. It calls no function of libc, which a sanitizer may have replaced, and
 * touches no thread-local variable, since a runtime may have moved those. */
#pragma once

#include "client/shim/core/system.h"
#include "schema/arch/contexts.h"

/* As system_call(), but returns a negative error number and leaves errno alone. */
#define handler_call(number, ...) handler_call_with(number, (const long[6]){__VA_ARGS__})

static inline long handler_call_with(long number, const long arguments[6]) {
    if (unlikely(confinement_limits_calls) && !confinement_allows(number, arguments))
        return -EPERM;
    return machine_system_call(number, arguments);
}

/* In timers_entries.S. */
void timers_return_from_signal(void);
void *interposed_thread_start(void *thread);
