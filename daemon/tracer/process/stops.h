/* Stops threads with ptrace and lets them go again, so that their system calls do not notice.
 * The kernel lets them go too if we die. Only the thread that stopped one may use it, and all must have SIGCHLD
 * blocked. */
#pragma once

#include "daemon/tracer/process/registers.h"
#include "schema/common/error.h"

typedef struct {
    int tid;
    enum { THREAD_STOPPING, THREAD_STOPPED, THREAD_GONE } state;
    Registers registers;
} StoppedThread;

/* Fails only if ptrace is refused; the thread may also be gone. It waits for as long as that takes. */
bool stop_thread(int pid, int tid, StoppedThread *thread, GError **error);
void stop_release(StoppedThread *thread);

/* Runs a stopped thread to the start or end of its next system call. False if it is gone.
 * A wait for a futex that outlasts the deadline is interrupted, and begins again afterwards. */
bool stop_at_system_call(StoppedThread *thread, gint64 deadline_us);
/* From there to an ordinary stop, before it has run any instruction. */
bool stop_again(StoppedThread *thread);

/* Of StoppedThread: all that the process has, and none if it has ended. Unreferring the array releases them. */
GArray *stop_process(int pid, GError **error);

/* The system call that a thread waits in, without stopping it. Its number is -1 if there is none. */
SystemCall stop_peek(int pid, int tid);
/* Whether a stop would end that call with only some of its bytes moved. */
bool stop_would_cut_short(int pid, SystemCall call);
