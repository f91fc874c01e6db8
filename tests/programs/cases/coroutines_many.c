// exit: 0
// edge: resume task 2000
// edge: task step 120000
// edge: step yield 120000
// edge: step leaf 118000
// edge: main resume 120000
// edge: resume back 120000
// stack: main;resume;task;step;leaf 118000
/* A thousand coroutines at a time are left unfinished. Their stacks are unmapped, and the addresses used again. */
#include "case.h"

#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { TASKS = 1000, STEPS = 60, STACK_BYTES = 16 << 10 };

static ucontext_t scheduler, tasks[TASKS], *current;
static volatile long work;

OUTLINED void leaf(void) { work++; }
OUTLINED void back(void) { work++; }
OUTLINED void yield(void) { swapcontext(current, &scheduler); }

OUTLINED void step(void) {
    yield();
    leaf();
}

OUTLINED void task(void) {
    for (int i = 0; i < STEPS; i++)
        step();
}

OUTLINED void resume(int id) {
    swapcontext(&scheduler, current = &tasks[id]);
    back();
}

OUTLINED void create(ucontext_t *context) {
    getcontext(context);
    context->uc_stack.ss_sp = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    context->uc_stack.ss_size = STACK_BYTES;
    makecontext(context, task, 0);
}

int main(void) {
    for (int generation = 0; generation < 2; generation++) {
        for (int id = 0; id < TASKS; id++)
            create(&tasks[id]);
        for (int turn = 0; turn < TASKS * STEPS; turn++)
            resume(turn * 7 % TASKS);
        for (int id = 0; id < TASKS; id++)
            munmap(tasks[id].uc_stack.ss_sp, STACK_BYTES);
    }
}
