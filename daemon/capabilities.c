#include "daemon/capabilities.h"

#include "daemon/sampling/perf/event.h"

#include <linux/capability.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool may_sample_a_core(void) {
    struct perf_event_attr clock = event_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    clock.exclude_kernel = false;
    int fd = event_open(&clock, (uint32_t)-1, sched_getcpu());
    return fd >= 0 && close(fd) == 0;
}

void capabilities_drop_unneeded(void) {
    struct __user_cap_header_struct self = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    struct __user_cap_data_struct *word = &sets[CAP_TO_INDEX(CAP_SYS_ADMIN)];
    const uint32_t admin = CAP_TO_MASK(CAP_SYS_ADMIN);
    if (geteuid() == 0 || syscall(SYS_capget, &self, sets) != 0 || !(word->effective & admin))
        return;
    word->effective &= ~admin;
    if (syscall(SYS_capset, &self, sets) != 0)
        return;
    if (may_sample_a_core()) {
        word->permitted &= ~admin;
        word->inheritable &= ~admin;
    } else {
        word->effective |= admin;
        g_message("keeping CAP_SYS_ADMIN, since this kernel allows no sampling without it;"
                  " with kernel.perf_event_paranoid=2, Linux 5.8 and later do");
    }
    syscall(SYS_capset, &self, sets);
}
