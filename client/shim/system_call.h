/* As libc's syscall(), which the program may have replaced with a function that has hooks. x86-64 only. */
#pragma once

#include <errno.h>
#include <sys/syscall.h>

#define system_call(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    system_call_with(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline long system_call_with(long number, long a, long b, long c, long d, long e, long f) {
    enum { HIGHEST_ERROR = 4095 };
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    long result = number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    if (result >= 0 || result < -HIGHEST_ERROR)
        return result;
    errno = (int)-result;
    return -1;
}
