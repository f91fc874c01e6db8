#include "daemon/sampling/perf/event.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { FORMAT_LOST = 1 << 4 /* PERF_FORMAT_LOST, from Linux 6.0 */ };

struct perf_event_attr event_attributes(uint32_t type, uint64_t config) {
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = type,
                                    .config = config,
                                    .sample_type = RECORD_COMMON_FIELDS,
                                    .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .sample_id_all = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

int event_open(const struct perf_event_attr *attributes, uint32_t tid, int cpu) {
    struct perf_event_attr counting_losses = *attributes;
    counting_losses.read_format |= FORMAT_LOST;
    int fd = (int)syscall(SYS_perf_event_open, &counting_losses, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0 || errno != EINVAL)
        return fd;
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool event_is_allowed(const struct perf_event_attr *attributes) {
    int fd = event_open(attributes, 0, -1);
    return fd >= 0 && close(fd) == 0;
}

char *event_explain_refusal(int cause) {
    if (cause == EMFILE || cause == ENFILE)
        return g_strdup("profd's limit on open files left no room for a process's perf events; raise it (ulimit -Hn)");
    if (cause == ESRCH)
        return g_strdup("the process has ended");
    g_autofree char *paranoia = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &paranoia, NULL, NULL);
    if (paranoia && g_ascii_strtoll(paranoia, NULL, 10) > 2 && cause == EACCES)
        return g_strdup("perf events are forbidden; 'sysctl kernel.perf_event_paranoid=2' allows them");
    return g_strdup_printf(
        "perf_event_open: %s; the process must be yours and not setuid, kernel.perf_event_paranoid 2 or less,"
        " and no seccomp filter may forbid the call (in a container: --cap-add PERFMON)",
        g_strerror(cause));
}
