// exit: 0
// calls: produce 100
// calls: consume 100
// calls: suspend 200
// calls: resume 202
// calls: tally 101
// edge: producer produce 100
// edge: consumer consume 100
// edge: producer suspend 100
// edge: consumer suspend 100
// edge: main resume 202
// edge: main tally 101
/* Three stacks take turns on one thread, so entries and exits do not nest. */
#include <ucontext.h>

static ucontext_t scheduler, tasks[2];
static char stacks[2][1 << 17];
static volatile long produced, consumed, tallies, switches;

__attribute__((noinline)) static void produce(void) { produced++; }
__attribute__((noinline)) static void consume(void) { consumed++; }
__attribute__((noinline)) static void tally(void) { tallies++; }

__attribute__((noinline)) static void suspend(int id) {
    swapcontext(&tasks[id], &scheduler);
    switches++;
}

__attribute__((noinline)) static void resume(int id) {
    swapcontext(&scheduler, &tasks[id]);
    switches++;
}

__attribute__((noinline)) static void producer(void) {
    for (int i = 0; i < 100; i++) {
        produce();
        suspend(0);
    }
}

__attribute__((noinline)) static void consumer(void) {
    for (int i = 0; i < 100; i++) {
        consume();
        suspend(1);
    }
}

int main(void) {
    for (volatile int id = 0; id < 2; id++) {
        getcontext(&tasks[id]);
        tasks[id].uc_stack.ss_sp = stacks[id];
        tasks[id].uc_stack.ss_size = sizeof stacks[id];
        tasks[id].uc_link = &scheduler;
        makecontext(&tasks[id], id == 0 ? producer : consumer, 0);
    }
    for (int i = 0; i < 101; i++) {
        resume(0);
        resume(1);
        tally();
    }
    return !(produced == 100 && consumed == 100 && tallies == 101 && switches == 402);
}
