// exit: 0
// calls: first 1000
// calls: second 1000
// calls: third 1000
// calls: after 500
// calls: finish 1
// edge: driver first 1000
// edge: first second 1000
// edge: second third 1000
// edge: driver after 500
// edge: main finish 1
/* Every longjmp skips three exit hooks; later calls must not hang off the dead frames. */
#include <setjmp.h>

static jmp_buf landing;
static volatile long entries, afters, finishes;

__attribute__((noinline)) static void after(void) { afters++; }
__attribute__((noinline)) static void finish(void) { finishes++; }

__attribute__((noinline)) static void third(void) {
    entries++;
    longjmp(landing, 1);
}

__attribute__((noinline)) static void second(void) {
    entries++;
    third();
}

__attribute__((noinline)) static void first(void) {
    entries++;
    second();
}

__attribute__((noinline)) static void driver(void) {
    for (volatile int i = 0; i < 1000; i++)
        if (setjmp(landing) == 0)
            first();
    for (int i = 0; i < 500; i++)
        after();
}

int main(void) {
    driver();
    finish();
    return !(entries == 3000 && afters == 500 && finishes == 1);
}
