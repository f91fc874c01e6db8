// exit: 0
// calls: on_tick 500
// calls: in_handler 500
// edge: on_tick in_handler 500
// edge: driver landed 500
// edge: driver called_back 500
// edge: called_back leaf_of_callback 500
// edge: main finish 1
// stack: main;driver;landed 500
/* A timer's handler jumps out of whatever it interrupted, which is mostly a hook. */
#include "case.h"

#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

static sigjmp_buf landing;
static volatile long work;

OUTLINED void leaf(void) { work++; }
OUTLINED void middle(void) { leaf(); }
OUTLINED void in_handler(void) { work++; }
OUTLINED void landed(void) { work++; }
OUTLINED void finish(void) { work++; }
OUTLINED void leaf_of_callback(void) { work++; }
OUTLINED void called_back(void) { leaf_of_callback(); }

UNHOOKED void call_from_afar(void (*volatile callback)(void)) {
    volatile char room[3000];
    room[0] = 0;
    callback();
    work += room[0];
}

OUTLINED void on_tick(int number) {
    in_handler();
    siglongjmp(landing, number);
}

OUTLINED void driver(void) {
    for (volatile int round = 0; round < 500; round++) {
        if (sigsetjmp(landing, 1) == 0) {
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20 + round % 90}, NULL);
            for (;;)
                middle();
        }
        if (round % 2)
            landed();
        call_from_afar(called_back);
        if (round % 2 == 0)
            landed();
    }
}

int main(void) {
    signal(SIGALRM, on_tick);
    driver();
    finish();
}
