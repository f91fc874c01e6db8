/* What is known of the seccomp filters that a process has inherited. `profctl record` sets it, and each shim brings it
 * up to date in place before an exec: the number of filters, and a bit for each system call that they punish. */
#pragma once

#include <string.h>

#define WIRE_SECCOMP_VARIABLE "PROFD_SECCOMP"

enum { WIRE_SECCOMP_DIGITS = 16 /* hexadecimal */, WIRE_SECCOMP_CALL_BITS = 48 };

/* From the text of /proc/PID/status. Before Linux 5.9 that only says whether there are any, which gives 1. */
static inline unsigned wire_count_filters(const char *status) {
    static const char heading[] = "\nSeccomp_filters:\t";
    const char *line = strstr(status, heading);
    if (!line)
        return strstr(status, "\nSeccomp:\t2") != NULL;
    unsigned count = 0;
    for (const char *digit = line + sizeof heading - 1; *digit >= '0' && *digit <= '9'; digit++)
        count = 10 * count + (unsigned)(*digit - '0');
    return count;
}
