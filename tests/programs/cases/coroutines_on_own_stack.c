// exit: 0
// edge: generator produce 120000
// edge: generator yield 120000
// edge: main next 120000
// edge: main consume 120000
// edge: next fetched 120000
/* The coroutine's stack is an array in main's frame, as in the manual's example, and jumps do the switching. */
#undef _FORTIFY_SOURCE /* it forbids a jump to another stack */
#include "case.h"

#include <setjmp.h>
#include <ucontext.h>

static ucontext_t first;
static jmp_buf in_caller, in_generator;
static volatile long work;

OUTLINED void produce(void) { work++; }
OUTLINED void consume(void) { work++; }
OUTLINED void fetched(void) { work++; }

OUTLINED void yield(void) {
    if (_setjmp(in_generator) == 0)
        _longjmp(in_caller, 1);
}

OUTLINED void generator(void) {
    for (;;) {
        produce();
        yield();
    }
}

OUTLINED void next(void) {
    if (_setjmp(in_caller) != 0)
        fetched();
    else if (work)
        _longjmp(in_generator, 1);
    else
        setcontext(&first);
}

int main(void) {
    char stack[16384];
    getcontext(&first);
    first.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&first, generator, 0);
    for (int i = 0; i < HOT; i++) {
        next();
        consume();
    }
}
