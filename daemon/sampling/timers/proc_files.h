/* What /proc says of a thread. None of it needs the right to ptrace, and none of it disturbs the thread. */
#pragma once

#include "daemon/sampling/timers/account.h"

typedef struct {
    char name[WIRE_THREAD_NAME_SIZE];
    uint32_t own_tid; /* in its PID namespace */
    uint32_t thread_count;
    bool is_zombie;
} ThreadStatus;

/* These two fill in their parts of `reading`, and return false if the thread is gone. The first is the cheaper. */
bool proc_read_times(uint32_t pid, uint32_t tid, Reading *reading);
bool proc_read_status(uint32_t pid, uint32_t tid, Reading *reading, ThreadStatus *status);

/* Of the thread's whole process: its resident memory, and the high-water mark of that. False if the thread has ended.
 */
bool proc_read_memory(uint32_t pid, uint32_t tid, int64_t *rss_bytes, int64_t *peak_bytes,
                      char name[WIRE_THREAD_NAME_SIZE]);

int64_t proc_birth_ns(uint32_t pid, uint32_t tid); /* on the monotonic clock, late by up to a tick; now if it is gone */
bool proc_has_yet_to_exec(uint32_t pid);
GArray *proc_list_children(uint32_t pid, uint32_t tid); /* of uint32_t */
