/* A signal handler may use all of this. */
#pragma once

#include "schema/wire/timers.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/auxv.h>
#include <ucontext.h>

/* Where a signal's context has the three registers that unwinding needs. */
enum {
    CONTEXT_STACK_POINTER = offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]),
    CONTEXT_FRAME_POINTER = offsetof(ucontext_t, uc_mcontext.gregs[REG_RBP]),
    CONTEXT_NEXT_INSTRUCTION = offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]),
};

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

typedef enum { JUMP_FRAME_POINTER = 1, JUMP_STACK_POINTER = 6, JUMP_RETURN_ADDRESS = 7 } JumpRegister;

/* glibc hides a saved pointer by an exclusive or with a word of the thread's, and a rotation. */
static inline uintptr_t machine_jump_register(const struct __jmp_buf_tag *buffer, JumpRegister which) {
    enum { ROTATION = 17 };
    uintptr_t word = (uintptr_t)buffer->__jmpbuf[which], guard;
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    return (word >> ROTATION | word << (64 - ROTATION)) ^ guard;
}
