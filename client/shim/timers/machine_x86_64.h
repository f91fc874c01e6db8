/* What the timers know of x86-64. The signal handler may use all of this: it calls no function of libc, which a
 * sanitizer may have replaced, and touches no thread-local variable, since a runtime may have moved those. */
#pragma once

#include "client/shim/system.h"
#include "schema/wire/timers.h"

#include <signal.h>
#include <ucontext.h>

enum { MACHINE_FRAME_POINTER = 6, MACHINE_STACK_POINTER = 7 };

/* As system_call(), but returns a negative error number and leaves errno alone. */
#define handler_call(number, ...) handler_call_with(number, (const long[6]){__VA_ARGS__})

static inline long handler_call_with(long number, const long arguments[6]) {
    if (unlikely(confinement_limits_calls) && !confinement_allows(number, arguments))
        return -EPERM;
    register long r10 __asm__("r10") = arguments[3], r8 __asm__("r8") = arguments[4], r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline void machine_copy(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void machine_read_registers(const ucontext_t *context, uint64_t *registers) {
    static const uint8_t order[WIRE_TIMER_REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                        REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                        REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < WIRE_TIMER_REGISTERS; i++)
        registers[i] = (uint64_t)context->uc_mcontext.gregs[order[i]];
}

enum { SYSTEM_CALL_LENGTH = 2 };

/* The number of the system call that the kernel has set up to be made again, or -1. The instruction leaves its own end
 * in rcx. */
static inline long machine_restarted_call(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RCX] == registers[REG_RIP] + SYSTEM_CALL_LENGTH ? registers[REG_RAX] : -1;
}

static inline long machine_second_argument(const ucontext_t *context) { return context->uc_mcontext.gregs[REG_RSI]; }

static inline void machine_fail_restarted_call(ucontext_t *context, int error) {
    context->uc_mcontext.gregs[REG_RAX] = -error;
    context->uc_mcontext.gregs[REG_RIP] += SYSTEM_CALL_LENGTH;
}

/* What the kernel puts on a stack for a signal. Its own figure includes the AMX tiles, which it saves only for a
 * process whose alternate stacks it has found to be large enough. */
static inline size_t machine_signal_frame_size(void) {
    enum { TILES = 8192, WITH_AVX_512 = 3632 };
    size_t most = getauxval(AT_MINSIGSTKSZ);
    return !most ? WITH_AVX_512 : most > TILES ? most - TILES : most;
}

/* The kernel's struct sigaction. */
typedef struct {
    void (*handler)(int number, siginfo_t *info, void *context);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} KernelAction;

enum { KERNEL_ACTION_HAS_RESTORER = 0x04000000 };

/* In entries_x86_64.S. */
void timers_return_from_signal(void);
void *interposed_thread_start(void *thread);
