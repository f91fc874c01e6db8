/* Stands in for the functions of libc that start threads or concern alternate signal stacks. While the timers are off,
 * each only passes its call on. profd leaves these functions out of stacks by their prefix. */
#include "client/shim/core/next_symbol.h"
#include "client/shim/timers/handler.h"
#include "client/shim/timers/handler_call.h"
#include "client/shim/timers/sampled_thread.h"

#include <threads.h>

#define EACH_OF_LIBC(X) X(pthread_create) X(thrd_create) X(sigaltstack) X(sigaction)

#define DECLARE(name) __typeof__(name) *(name);
static struct { EACH_OF_LIBC(DECLARE) } libc;

/* Ahead of time, since the loader's lock may be held for good in a forked child. */
__attribute__((constructor)) static void find_libc(void) {
#define FIND(name) libc.name = (__typeof__(libc.name))next_symbol(#name);
    EACH_OF_LIBC(FIND)
}

#define REAL(name) (likely(libc.name) ? libc.name : (find_libc(), libc.name))

/* A sanitizer that is linked into the program looks for the next definition with dlsym(), which finds only a default
 * version, marked @@. */
__asm__(".symver interposed_pthread_create, pthread_create@GLIBC_2.2.5\n"
        ".symver interposed_pthread_create, pthread_create@GLIBC_2.34\n"
        ".symver interposed_pthread_create, pthread_create@@PROFSHIM_1\n"
        ".symver interposed_thrd_create, thrd_create@GLIBC_2.28\n"
        ".symver interposed_thrd_create, thrd_create@GLIBC_2.34\n"
        ".symver interposed_sigaltstack, sigaltstack@GLIBC_2.2.5\n"
        ".symver interposed_sigaltstack, sigaltstack@@PROFSHIM_1\n"
        ".symver interposed_sigaction, sigaction@GLIBC_2.2.5");

static int finish_creating(SampledThread *thread, int result) {
    if (result != 0)
        sampled_thread_release(thread);
    handler_install();
    return result;
}

PUBLIC int interposed_pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                                     void *argument) {
    SampledThread *thread = sampled_thread_prepare((ThreadStart){(void *)routine, argument});
    if (!thread)
        return REAL(pthread_create)(id, attributes, routine, argument);
    return finish_creating(thread, REAL(pthread_create)(id, attributes, interposed_thread_start, thread));
}

PUBLIC int interposed_thrd_create(thrd_t *id, thrd_start_t routine, void *argument) {
    SampledThread *thread = sampled_thread_prepare((ThreadStart){(void *)routine, argument});
    if (!thread)
        return REAL(thrd_create)(id, routine, argument);
    return finish_creating(thread, REAL(thrd_create)(id, (thrd_start_t)(void *)interposed_thread_start, thread));
}

/* A sanitizer calls this as it starts, when it is too early to call the functions that next_symbol() needs. */
static int perform_sigaltstack(const stack_t *wanted, stack_t *earlier) {
    return libc.sigaltstack ? libc.sigaltstack(wanted, earlier)
                            : (int)system_call_unchecked(SYS_sigaltstack, (const long[6]){(long)wanted, (long)earlier});
}

PUBLIC int interposed_sigaltstack(const stack_t *wanted, stack_t *earlier) {
    return sampled_thread_set_stack(perform_sigaltstack, wanted, earlier);
}

/* The program's alternate stack may have room for only one signal, so ours waits while a handler runs there. */
PUBLIC int interposed_sigaction(int number, const struct sigaction *wanted, struct sigaction *earlier) {
    if (!sampled_threads_period_ns)
        return REAL(sigaction)(number, wanted, earlier);
    struct sigaction changed;
    if (wanted && (wanted->sa_flags & SA_ONSTACK)) {
        changed = *wanted;
        changed.sa_mask.__val[0] |= TIMER_SIGNAL_BIT;
        wanted = &changed;
    }
    int result = REAL(sigaction)(number, wanted, earlier);
    if (result == 0 && earlier && (earlier->sa_flags & SA_ONSTACK))
        earlier->sa_mask.__val[0] &= ~TIMER_SIGNAL_BIT;
    return result;
}
