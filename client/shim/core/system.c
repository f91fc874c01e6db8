#include "client/shim/core/system.h"

#include "client/shim/core/count_table.h"
#include "schema/wire/process_stat.h"

#include "client/shim/core/inherited_filters.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

THREAD_LOCAL unsigned quiet_depth;

long system_call_with(long number, long a, long b, long c, long d, long e, long f) {
    const long arguments[] = {a, b, c, d, e, f};
    if ((likely(!confinement_limits_calls) || confinement_allows(number, arguments)) && inherited_filters_allow(number))
        return system_call_unchecked(number, arguments);
    errno = EPERM;
    return -1;
}

/* A program may catch its own stack overflow and jump away. Let that happen before the section, not within it. */
__attribute__((noinline)) static void touch_stack(void) {
    volatile char room[1536];
    room[0] = 0;
    (void)room[0];
}

Quiet quiet_begin(void) {
    /* The kernel kills a thread that raises one of these while it is blocked. */
    static const uint64_t held = ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |
                                   SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS));
    Quiet quiet = {.saved_errno = errno};
    if (quiet_depth == 0) {
        touch_stack();
        quiet.holds_signals = system_call(SYS_rt_sigprocmask, SIG_BLOCK, &held, &quiet.signal_mask, sizeof held) == 0;
    }
    quiet_depth++;
    thread_counts = count_table_empty; /* the next hook that is the program's own puts the table back */
    return quiet;
}

void quiet_end(Quiet quiet) {
    quiet_depth--;
    errno = quiet.saved_errno;
    if (quiet.holds_signals && system_call(SYS_rt_sigprocmask, SIG_SETMASK, &quiet.signal_mask, NULL, sizeof(uint64_t)))
        errno = quiet.saved_errno;
}

bool system_can_read(uintptr_t address) {
    int saved_errno = errno;
    /* The kernel copies the mask in before it rejects the operation, so the error tells and nothing changes. */
    system_call(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t));
    bool readable = address && errno == EINVAL;
    errno = saved_errno;
    return readable;
}

bool system_on_signal_stack(void) {
    int saved_errno = errno;
    stack_t stack = {0};
    system_call(SYS_sigaltstack, NULL, &stack);
    errno = saved_errno;
    return stack.ss_flags & SS_ONSTACK;
}

uint64_t system_limit(int resource) {
    struct rlimit limit = {0};
    system_call(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

int system_open(const char *path) {
    return (int)system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

void system_close(int fd) {
    if (fd >= 0)
        system_call(SYS_close, fd);
}

static size_t end_text(char *text, long length) {
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

size_t system_read_file(const char *path, char *text, size_t size) {
    int fd = system_open(path);
    long length = fd < 0 ? 0 : system_call(SYS_read, fd, text, size - 1);
    system_close(fd);
    return end_text(text, length);
}

size_t system_read_link(const char *path, char *text, size_t size) {
    return end_text(text, system_call(SYS_readlinkat, AT_FDCWD, path, text, size - 1));
}

bool text_append(char *text, size_t size, const char *more) {
    size_t length = strlen(text), added = strlen(more);
    if (length + added >= size)
        return false;
    memcpy(text + length, more, added + 1);
    return true;
}

bool text_append_number(char *text, size_t size, uint64_t number, unsigned base) {
    char digits[24] = {0}, *first = digits + sizeof digits - 1;
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    return text_append(text, size, first);
}

/* getrusage() would include what the parent had before the exec. The stack may be a signal handler's small one. */
uint64_t system_peak_rss_bytes(void) {
    static char text[PAGE_BYTES];
    system_read_file("/proc/thread-self/status", text, sizeof text);
    return wire_parse_status_bytes(text, WIRE_PEAK_RSS_LABEL);
}
