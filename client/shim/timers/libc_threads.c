/* With these functions glibc may start a thread by itself. If that is the process's first, glibc installs its handler
 * in place of the timers', so each puts theirs back. Before 2.34 glibc installed it at the start. */
#include "client/shim/next_symbol.h"
#include "client/shim/system.h"
#include "client/shim/timers/buffer.h"
#include "client/shim/timers/handler.h"

typedef int Function(long a, long b, long c, long d); /* none has more arguments, or other kinds */

static inline int pass_on(Function **next, const char *name, long a, long b, long c, long d) {
    if (!*next)
        *next = (Function *)next_symbol(name);
    if (!buffer_is_open())
        return (*next)(a, b, c, d);
    int result = (*next)(a, b, c, d);
    handler_install();
    return result;
}

/* Each is found ahead of time, since the loader's lock may be held for good in a forked child. */
#define INTERPOSE(name)                                                                                          \
    static Function *next_##name;                                                                                \
    __attribute__((constructor)) static void find_##name(void) { next_##name = (Function *)next_symbol(#name); } \
    __asm__(".symver interposed_" #name ", " #name "@GLIBC_2.34");                                               \
    PUBLIC int interposed_##name(long a, long b, long c, long d) { return pass_on(&next_##name, #name, a, b, c, d); }

INTERPOSE(timer_create)
INTERPOSE(mq_notify)
INTERPOSE(getaddrinfo_a)
INTERPOSE(aio_read)
INTERPOSE(aio_read64)
INTERPOSE(aio_write)
INTERPOSE(aio_write64)
INTERPOSE(aio_fsync)
INTERPOSE(aio_fsync64)
INTERPOSE(lio_listio)
INTERPOSE(lio_listio64)
