/* What tracing a running process needs of the processor: a stopped thread's registers, its system call, and the
 * kernel's signal frames. */
#pragma once

#include "daemon/symbols/unwinding/snapshot.h"

#include <glib.h>
#include <sys/user.h>

typedef struct user_regs_struct Registers;

bool registers_read(int tid, Registers *registers);
bool registers_write(int tid, const Registers *registers);

uint64_t registers_stack_pointer(const Registers *registers);
uint64_t registers_thread_pointer(const Registers *registers);
Snapshot registers_snapshot(const Registers *registers); /* without the stack */

/* The instruction that the thread runs next, or the system call that it is in and may have to make again. */
uint64_t registers_place(const Registers *registers);
void registers_move(Registers *registers, uint64_t place);

typedef struct {
    long number; /* -1 if the thread is in none */
    uint64_t arguments[6];
    long result;
} SystemCall;

/* Results that only a tracer sees. The kernel makes such a call again, unless a signal handler runs first. */
enum { RESTART_UNLESS_REFUSED = -512, RESTART_UNLESS_HANDLED = -514, RESTART_WHAT_IS_LEFT = -516 };

static inline bool system_call_was_interrupted(SystemCall call) {
    return call.number >= 0 && call.result <= RESTART_UNLESS_REFUSED && call.result >= RESTART_WHAT_IS_LEFT;
}

SystemCall registers_system_call(const Registers *registers);
void registers_set_result(Registers *registers, long result);
/* For a thread in restart_syscall(): the call that it goes on with, if its code shows that. `memory` is its /proc file.
 */
long registers_first_system_call(const Registers *registers, int memory);
/* In no system call, but about to make call `number` if the thread was interrupted in one. */
Registers registers_for_retry(const Registers *registers, long number);

/* Floating-point and vector registers. NULL on failure. */
GBytes *registers_read_extended(int tid);
bool registers_write_extended(int tid, GBytes *extended);

/* Where in libc's code the instructions are that return from a signal handler, or NULL. */
const uint8_t *registers_find_signal_return(const uint8_t *code, size_t size);

/* What a thread is to be put back to, and the address of the instructions that do so. */
typedef struct {
    Registers registers;
    GBytes *extended;
    uint64_t signal_mask, signal_return;
} WayBack;

enum { RED_ZONE_BYTES = 128 };

/* A signal frame that ends below `below` and starts at `*start`. A function that is entered with its stack pointer
 * there returns through it. */
GBytes *registers_signal_frame(const WayBack *way, uint64_t below, uint64_t *start);
Registers registers_for_call(const Registers *registers, uint64_t function, const uint64_t arguments[2],
                             uint64_t frame);
bool registers_are_leaving(const Registers *registers, uint64_t frame); /* at the start of a system call */

typedef struct {
    uint64_t place, stack_pointer;
} Interrupted;

/* Appends an Interrupted for all that looks like a signal frame among these words of a stack. */
void registers_find_signal_frames(const uint64_t *words, size_t count, GArray *found);
