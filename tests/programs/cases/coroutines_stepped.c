// exit: 0
// calls: inner 643200
// calls: dive 112016
/* One coroutine is switched away just as its hook finds the gate open, and the other in the middle of a hook.
 * The first then goes so deep that the shadow stack moves. Single steps pick the instructions. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "case.h"

#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { TRAP_FLAG = 0x100, STEPS_TO_GATE = 4 };

extern char __executable_start[], etext[]; /* NOLINT(bugprone-reserved-identifier) */

static ucontext_t contexts[2];
static volatile int current, steps_in_hooks[2], warm_calls = 20000;
static volatile long work;

OUTLINED void inner(void) { work++; }

OUTLINED void outer(void) {
    inner();
    work++;
}

OUTLINED void dive(int depth) {
    if (depth)
        dive(depth - 1);
    work++;
}

UNHOOKED void switch_over(void) {
    current ^= 1;
    swapcontext(&contexts[!current], &contexts[current]);
}

/* A timer could not come while the shim holds signals back, so neither does this. */
UNHOOKED void on_step(int number, siginfo_t *info, void *interrupted) {
    (void)number, (void)info;
    ucontext_t *context = interrupted;
    greg_t *registers = context->uc_mcontext.gregs;
    if ((registers[REG_RIP] >= (greg_t)__executable_start && registers[REG_RIP] < (greg_t)etext) ||
        sigismember(&context->uc_sigmask, SIGALRM) || --steps_in_hooks[current] > 0)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    switch_over();
}

UNHOOKED void start_stepping(void) { __asm__ volatile("pushf; orq %0, (%%rsp); popf" : : "i"(TRAP_FLAG)); }

OUTLINED void run(void) {
    for (int i = 0; i < warm_calls + 100; i++) {
        if (i == warm_calls)
            start_stepping();
        outer();
    }
    if (current)
        _exit(0);
    dive(7000);
    switch_over();
}

UNHOOKED void try_with(int steps) {
    static char stacks[2][1 << 20];
    steps_in_hooks[0] = STEPS_TO_GATE;
    steps_in_hooks[1] = steps;
    for (volatile int i = 0; i < 2; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        makecontext(&contexts[i], run, 0);
    }
    setcontext(&contexts[0]);
}

int main(void) {
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    int status = 0;
    for (int steps = 28; steps < 44 && !status; steps++) {
        if (fork() == 0)
            try_with(steps);
        wait(&status);
    }
    return status != 0;
}
