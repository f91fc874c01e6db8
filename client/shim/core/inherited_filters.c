#include "client/shim/core/inherited_filters.h"

#include "client/shim/core/identity.h"
#include "client/shim/core/system.h"
#include "schema/wire/seccomp.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { STATUS_SIZE = 4 * PAGE_BYTES };

/* With arguments that have no effect outside the child. Positions are bits of WIRE_SECCOMP_VARIABLE, so add at the end.
 */
static const struct {
    int number, a, b, c;
} calls[] = {
    {SYS_prctl, PR_SET_DUMPABLE, 0, 0}, /* first, so that no crash reporter hears of the child */
    {SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0},
    {SYS_fcntl, -1, F_DUPFD_CLOEXEC, 0},
    {SYS_madvise, 0, 0, MADV_WIPEONFORK},
    {SYS_bind, -1, 0, 0},
    {SYS_connect, -1, 0, 0},
    {SYS_getsockname, -1, 0, 0},
    {SYS_getsockopt, -1, 0, 0},
    {SYS_sendmsg, -1, 0, 0},
    {SYS_flock, -1, 0, 0},
    {SYS_fstat, -1, 0, 0},
    {SYS_ftruncate, -1, 0, 0},
    {SYS_poll, 0, 0, 0},
    {SYS_stat, 0, 0, 0},
    {SYS_getcwd, 0, 0, 0},
    {SYS_readlinkat, 0, 0, 0},
    {SYS_memfd_create, 0, 0, 0},
    {SYS_mremap, 0, 0, 0},
    {SYS_membarrier, 0, 0, 0},
    {SYS_getpid, 0, 0, 0},
    {SYS_gettid, 0, 0, 0},
    {SYS_geteuid, 0, 0, 0},
    {SYS_getrandom, 0, 0, 0},
    {SYS_getrusage, 0, 0, 0},
    {SYS_sigaltstack, 0, 0, 0},
    {SYS_rt_sigaction, 0, 0, 0},
    {SYS_rt_sigpending, 0, 0, 0},
    {SYS_sched_getaffinity, 0, 0, 0},
    {SYS_clock_getres, 0, 0, 0},
    {SYS_clock_gettime, 0, 0, 0},
    {SYS_timer_create, 0, 0, 0},
    {SYS_timer_settime, 0, 0, 0},
    {SYS_timer_delete, 0, 0, 0},
    {SYS_process_vm_readv, 0, 0, 0},
    {SYS_mprotect, 0, 0, PROT_READ | PROT_WRITE | PROT_EXEC},
};

enum { CALLS = sizeof calls / sizeof *calls };
_Static_assert((int)CALLS <= (int)WIRE_SECCOMP_CALL_BITS, "each call needs a bit");

#define CALL_BITS ((UINT64_C(1) << WIRE_SECCOMP_CALL_BITS) - 1)

typedef struct {
    volatile unsigned next_call;
    char status[STATUS_SIZE];
} Scratch;

/* Threads that write these at once write the same. */
static _Atomic uint64_t given, punished;
static _Atomic bool is_given_read, is_settled;

/* Read once, since passing it on may overwrite it. */
static uint64_t given_word(void) {
    const char *text = is_given_read ? NULL : identity_find_variable(WIRE_SECCOMP_VARIABLE);
    if (text && strlen(text) == WIRE_SECCOMP_DIGITS) {
        uint64_t word = 0;
        for (; *text; text++)
            word = word << 4 | (uint64_t)((*text <= '9' ? *text - '0' : *text - 'a' + 10) & 15);
        given = word;
        is_given_read = true;
    }
    return given;
}

static void try_remaining_calls(Scratch *scratch) {
    system_call(SYS_prlimit64, 0, RLIMIT_CORE, &(struct rlimit){0}, NULL);
    for (unsigned i = scratch->next_call; i < CALLS; scratch->next_call = ++i)
        system_call_unchecked(calls[i].number, (const long[6]){calls[i].a, calls[i].b, calls[i].c});
    system_call_unchecked(SYS_exit_group, (const long[6]){0});
}

/* The child sends no SIGCHLD, and the program's wait() does not see it. With all signals blocked it runs none of the
 * program's handlers, and a filter that raises SIGSYS kills it. */
static uint64_t try_calls(Scratch *scratch) {
    uint64_t all = UINT64_MAX, mask, fatal = 0;
    if (system_call(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof all) != 0)
        return 0;
    for (; scratch->next_call < CALLS; scratch->next_call++) {
        int status = 0;
        long child = system_call(SYS_clone, CLONE_UNTRACED);
        if (child == 0)
            try_remaining_calls(scratch);
        if (child < 0 || system_call(SYS_wait4, child, &status, __WCLONE) != child || !WIFSIGNALED(status))
            break;
        fatal |= UINT64_C(1) << scratch->next_call;
    }
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return fatal;
}

/* Makes none of `calls` in this process. */
__attribute__((cold, noinline)) static void settle(void) {
    int saved_errno = errno;
    uint64_t word = given_word(), fatal = word & CALL_BITS;
    Scratch *scratch = (Scratch *)system_call(SYS_mmap, NULL, sizeof *scratch, PROT_READ | PROT_WRITE,
                                              MAP_SHARED | MAP_ANONYMOUS, -1, 0L);
    if (scratch != MAP_FAILED) {
        system_read_file("/proc/self/status", scratch->status, sizeof scratch->status);
        if (wire_count_filters(scratch->status) > (word >> WIRE_SECCOMP_CALL_BITS) + confinement_count_filters())
            fatal |= try_calls(scratch);
        system_call(SYS_munmap, scratch, sizeof *scratch);
    }
    punished = fatal;
    confinement_limits_calls |= fatal != 0;
    is_settled = true;
    errno = saved_errno;
}

bool inherited_filters_allow(long number) {
    if (likely(is_settled && !punished))
        return true;
    for (unsigned i = 0; i < CALLS; i++)
        if (calls[i].number == number) {
            if (!is_settled)
                settle();
            return !(punished >> i & 1);
        }
    return true;
}

void inherited_filters_pass_on(char **environment) {
    uint64_t count = confinement_count_filters();
    char *text = count ? (char *)identity_variable_in(environment, WIRE_SECCOMP_VARIABLE) : NULL;
    if (!text || strlen(text) != WIRE_SECCOMP_DIGITS)
        return;
    uint64_t word = given_word() + (count << WIRE_SECCOMP_CALL_BITS);
    for (unsigned i = 0; i < CALLS; i++)
        if (!confinement_allows(calls[i].number, (const long[6]){calls[i].a, calls[i].b, calls[i].c}))
            word |= UINT64_C(1) << i;
    for (int digit = WIRE_SECCOMP_DIGITS - 1; digit >= 0; digit--, word >>= 4)
        text[digit] = "0123456789abcdef"[word & 15];
}
