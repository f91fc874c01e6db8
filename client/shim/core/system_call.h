/* As libc's syscall(), which the program may have replaced with a function that has hooks.
 * A call that the program's own seccomp filter would punish is not made, and fails with EPERM. */
#pragma once

#include "client/shim/core/confinement.h"
#include "schema/arch/machine.h"

#include <errno.h>
#include <sys/syscall.h>

#define system_call(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    system_call_with(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

long system_call_with(long number, long a, long b, long c, long d, long e, long f);

static inline long system_call_unchecked(long number, const long arguments[6]) {
    enum { HIGHEST_ERROR = 4095 };
    long result = machine_system_call(number, arguments);
    if (result >= 0 || result < -HIGHEST_ERROR)
        return result;
    errno = (int)-result;
    return -1;
}
