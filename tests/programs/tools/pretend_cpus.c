/* Preloaded into profd, this makes a machine with the cores that $POSSIBLE_CPUS counts and that the file `online`
 * lists. The real ones come first, and $REAL_CPUS counts them. An event on any other is opened on core 0, and counts
 * nothing. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

long sysconf(int name) {
    long (*real)(int) = dlsym(RTLD_NEXT, "sysconf");
    return name == _SC_NPROCESSORS_CONF ? number_in("POSSIBLE_CPUS") : real(name);
}

int open64(const char *path, int flags, ...) {
    va_list more;
    va_start(more, flags);
    mode_t mode = va_arg(more, mode_t);
    va_end(more);
    return openat(AT_FDCWD, strcmp(path, "/sys/devices/system/cpu/online") == 0 ? "online" : path, flags, mode);
}

long syscall(long number, ...) {
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    long arguments[6];
    va_list more;
    va_start(more, number);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(more, long);
    va_end(more);
    if (number != SYS_perf_event_open || (int)arguments[2] < number_in("REAL_CPUS"))
        return real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    struct perf_event_attr idle = *(const struct perf_event_attr *)arguments[0];
    idle.type = PERF_TYPE_SOFTWARE;
    idle.config = PERF_COUNT_SW_DUMMY;
    idle.mmap = idle.mmap2 = idle.comm = idle.comm_exec = idle.task = idle.context_switch = 0;
    return real(number, &idle, arguments[1], 0L, arguments[3], arguments[4]);
}
