#include "daemon/tracer/process/remote_call.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

enum { LOCK_PATIENCE_US = 100000 };

static bool set_mask(int tid, uint64_t mask) { return ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask) == 0; }

/* The kernel kills a thread that raises one of these while it is blocked. */
static bool hold_signals_back(int tid, uint64_t mask) {
    return set_mask(tid, mask | ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |
                                  SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS)));
}

/* A lock that takes this long may be held until the thread has handled a signal, as in setuid() or for a garbage
 * collector. So its signals are then let through. */
static bool run_until_leaving(StoppedThread *thread, uint64_t mask, uint64_t frame) {
    hold_signals_back(thread->tid, mask);
    for (gint64 deadline_us = g_get_monotonic_time() + LOCK_PATIENCE_US; stop_at_system_call(thread, deadline_us);) {
        if (registers_are_leaving(&thread->registers, frame))
            return true;
        if (g_get_monotonic_time() > deadline_us && registers_system_call(&thread->registers).number == SYS_futex &&
            set_mask(thread->tid, mask))
            deadline_us = G_MAXINT64;
    }
    return false;
}

/* Does the signal frame's work in its place, because the kernel would forget how much of a sleep is left. After each
 * step the thread could go on without us. */
static bool put_back(StoppedThread *thread, const Registers *original, const WayBack *way) {
    SystemCall call = registers_system_call(original);
    Registers retry =
        registers_for_retry(original, call.result == RESTART_WHAT_IS_LEFT ? SYS_restart_syscall : call.number);
    if (!registers_write_extended(thread->tid, way->extended) || !set_mask(thread->tid, way->signal_mask) ||
        !registers_write(thread->tid, &retry) || !stop_again(thread))
        return false;
    /* Now a signal that came meanwhile interrupts the system call, as it would have. */
    thread->registers = *original;
    return registers_write(thread->tid, original);
}

bool remote_call(const Target *target, const Runtime *runtime, StoppedThread *thread, RemoteCall call) {
    const Registers original = thread->registers;
    g_autoptr(GBytes) extended = registers_read_extended(thread->tid);
    WayBack way = {.registers = registers_for_retry(&original, registers_first_system_call(&original, target->memory)),
                   .extended = extended,
                   .signal_return = runtime->signal_return};
    if (!extended || ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof way.signal_mask, &way.signal_mask) != 0)
        return false;
    uint64_t data = (registers_stack_pointer(&original) - RED_ZONE_BYTES - call.size) & ~UINT64_C(15), frame;
    g_autoptr(GBytes) bytes = registers_signal_frame(&way, data, &frame);
    Registers calling = registers_for_call(&original, call.function, (uint64_t[]){data, call.second_argument}, frame);
    if (!target_write(target, data, call.data, call.size) ||
        !target_write(target, frame, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) ||
        !registers_write(thread->tid, &calling))
        return false;
    if (!run_until_leaving(thread, way.signal_mask, frame))
        return false;
    bool is_read = target_read(target, data, call.data, call.size);
    return put_back(thread, &original, &way) && is_read;
}
