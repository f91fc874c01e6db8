/* Stands in for prctl() and syscall(), to learn what the program forbids itself. */
#include "client/shim/core/next_symbol.h"
#include "client/shim/probes/hooks.h"
#include "client/shim/probes/process.h"
#include "client/shim/probes/threads.h"
#include "client/shim/timers/timers.h"

#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/socket.h>

/* Whether a program that is started under this filter could not connect to profd. */
static bool cuts_off_next_program(const Filter *filter) {
    const long none[6] = {0}, stream[6] = {AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC};
    return confinement_filter_lets_succeed(filter, SYS_execve, none) &&
           !(confinement_filter_lets_succeed(filter, SYS_socket, stream) &&
             confinement_filter_lets_succeed(filter, SYS_connect, none));
}

typedef long SystemCall(long number, ...);
typedef int Prctl(int option, ...);
typedef long Perform(long number, const long *arguments);

static SystemCall *libc_syscall;
static Prctl *libc_prctl;

__attribute__((constructor)) static void find_libc(void) {
    libc_syscall = (SystemCall *)next_symbol("syscall");
    libc_prctl = (Prctl *)next_symbol("prctl");
}

/* A static program has no other definition. */
static inline long perform_syscall(long number, const long *a) {
    return libc_syscall ? libc_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]) : system_call_unchecked(number, a);
}

static inline long perform_prctl(long number, const long *a) {
    return libc_prctl ? libc_prctl((int)a[0], a[1], a[2], a[3], a[4]) : system_call_unchecked(number, a);
}

/* Other threads may be bound by the filter before the call returns, so it is in force from before the call. */
static long add_filter(Perform *perform, long number, const long *arguments) {
    Filter *filter = confinement_copy_filter((const struct sock_fprog *)arguments[2]);
    if (filter && !confinement_filter_lets_succeed(filter, SYS_rt_sigreturn, (const long[6]){0}))
        timers_stop(); /* since their handler could not return */
    if (filter && cuts_off_next_program(filter))
        process_pass_on_connection(NULL);
    confinement_add_filter(filter);
    long result = perform(number, arguments);
    if (result < 0)
        confinement_take_filter_back(filter);
    return result;
}

/* The vDSO's clocks read the TSC too. */
static long turn_clock_off(Perform *perform, long number, const long *arguments, bool becomes_strict) {
    if (becomes_strict)
        timers_stop();
    long result = perform(number, arguments);
    if (result != 0)
        return result;
    confinement_turn_clock_off(becomes_strict);
    threads_stop_timing();
    return result;
}

__attribute__((cold, noinline)) static long watch(Perform *perform, long number, const long *arguments) {
    int operation = (int)arguments[0];
    bool sets_mode = number == SYS_prctl && operation == PR_SET_SECCOMP;
    if (number == SYS_seccomp ? operation == SECCOMP_SET_MODE_FILTER : sets_mode && arguments[1] == SECCOMP_MODE_FILTER)
        return add_filter(perform, number, arguments);
    if (number == SYS_seccomp ? operation == SECCOMP_SET_MODE_STRICT : sets_mode)
        return turn_clock_off(perform, number, arguments, true);
    if (number == SYS_prctl && operation == PR_SET_TSC && (int)arguments[1] == PR_TSC_SIGSEGV)
        return turn_clock_off(perform, number, arguments, false);
    return perform(number, arguments);
}

/* hooks.S exports these two. On x86-64 they get variable arguments just as they would fixed ones. */
long profshim_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (unlikely(number == SYS_setns || ((number == SYS_clone || number == SYS_unshare) && (a & CLONE_NEWNET))))
        process_pass_on_connection(NULL);
    if (likely(libc_syscall && number != SYS_seccomp && number != SYS_prctl))
        return libc_syscall(number, a, b, c, d, e, f); /* a tail call, so that no stack shows the shim */
    return watch(perform_syscall, number, (const long[]){a, b, c, d, e, f});
}

int profshim_prctl(int option, long b, long c, long d, long e) {
    return (int)watch(perform_prctl, SYS_prctl, (const long[]){option, b, c, d, e, 0});
}
