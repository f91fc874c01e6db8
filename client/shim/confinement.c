#include "client/shim/confinement.h"

#include "client/shim/hooks.h"
#include "client/shim/memory.h"
#include "client/shim/next_symbol.h"
#include "client/shim/process.h"
#include "client/shim/seccomp_filter.h"
#include "client/shim/threads.h"
#include "client/shim/timers/timers.h"

#include <linux/audit.h>
#include <linux/prctl.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>

/* A copy of one of the program's filters. It is taken to bind every thread. */
typedef struct Filter {
    struct Filter *earlier;
    _Atomic bool is_in_force;
    size_t length;
    struct sock_filter program[];
} Filter;

_Atomic bool confinement_limits_calls, confinement_forbids_clock;

static _Atomic(Filter *) newest_filter;
static _Atomic unsigned uncopied_filters;
static THREAD_LOCAL bool is_strict;

static bool is_harmless(uint32_t verdict) {
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL; /* an error number of 0 would pass for success */
    return action == SECCOMP_RET_ALLOW || (action == SECCOMP_RET_ERRNO && (verdict & SECCOMP_RET_DATA));
}

static bool is_success(uint32_t verdict) { return (verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ALLOW; }

static uint32_t run_filter(const Filter *filter, long number, const long arguments[6]) {
    struct seccomp_data call = {
        .nr = (int)number, .arch = AUDIT_ARCH_X86_64, .instruction_pointer = (uintptr_t)confinement_allows};
    for (size_t i = 0; i < 6; i++)
        call.args[i] = (uint64_t)arguments[i];
    return seccomp_filter_run(filter->program, filter->length, &call);
}

static bool all_filters_give(bool (*is_good)(uint32_t verdict), long number, const long arguments[6]) {
    bool is_allowed = !is_strict && !uncopied_filters;
    for (const Filter *filter = newest_filter; filter && is_allowed; filter = filter->earlier)
        is_allowed = !filter->is_in_force || is_good(run_filter(filter, number, arguments));
    return is_allowed;
}

bool confinement_allows(long number, const long arguments[6]) {
    return all_filters_give(is_harmless, number, arguments);
}

bool confinement_lets_succeed(long number) { return all_filters_give(is_success, number, (const long[6]){0}); }

unsigned confinement_count_filters(void) {
    unsigned count = 0;
    for (const Filter *filter = newest_filter; filter; filter = filter->earlier)
        count += filter->is_in_force;
    return count;
}

/* Whether a program that is started under this filter could not connect to profd. */
static bool cuts_off_next_program(const Filter *filter) {
    const long none[6] = {0}, stream[6] = {AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC};
    return is_success(run_filter(filter, SYS_execve, none)) &&
           !(is_success(run_filter(filter, SYS_socket, stream)) && is_success(run_filter(filter, SYS_connect, none)));
}

static bool can_read_all(const void *start, size_t size) {
    for (size_t at = 0; at < size; at += PAGE_BYTES)
        if (!system_can_read((uintptr_t)start + at))
            return false;
    return system_can_read((uintptr_t)start + size - sizeof(uint64_t));
}

/* NULL if it cannot be read, or there is no memory for it. */
static Filter *copy_filter(const struct sock_fprog *given) {
    Quiet quiet = quiet_begin();
    size_t size = can_read_all(given, sizeof *given) ? given->len * sizeof *given->filter : 0;
    Filter *filter = size && can_read_all(given->filter, size) ? memory_map(sizeof *filter + size) : NULL;
    if (filter) {
        filter->length = given->len;
        memcpy(filter->program, given->filter, size);
        filter->earlier = newest_filter;
        while (!atomic_compare_exchange_weak(&newest_filter, &filter->earlier, filter)) {
        }
    }
    quiet_end(quiet);
    return filter;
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
    Filter *filter = copy_filter((const struct sock_fprog *)arguments[2]);
    if (filter && !is_success(run_filter(filter, SYS_rt_sigreturn, (const long[6]){0})))
        timers_stop(); /* since their handler could not return */
    if (filter && cuts_off_next_program(filter))
        process_pass_on_connection(NULL);
    if (filter)
        filter->is_in_force = true;
    else
        uncopied_filters++;
    confinement_limits_calls = true;
    long result = perform(number, arguments);
    if (result < 0 && filter)
        filter->is_in_force = false;
    else if (result < 0)
        uncopied_filters--;
    return result;
}

/* The vDSO's clocks read the TSC too. */
static long turn_clock_off(Perform *perform, long number, const long *arguments, bool becomes_strict) {
    if (becomes_strict)
        timers_stop();
    long result = perform(number, arguments);
    if (result != 0)
        return result;
    is_strict |= becomes_strict;
    confinement_limits_calls |= becomes_strict;
    confinement_forbids_clock = true;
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

/* hooks_x86_64.S exports these two. On x86-64 they get variable arguments just as they would fixed ones. */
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
