// exit: 0
// edge: main relay(int) 120000
// edge: relay(int) check(int) 120000
// edge: relay(int) note() 1200
// edge: main recover() 1200
// edge: main proceed() 118800
/* Counted calls now and then throw, and the first handler throws the exception on. */
#include "case.h"

static volatile long work;

OUTLINED void note() { work = 1; }
OUTLINED void recover() { work = 2; }
OUTLINED void proceed() { work = 3; }

OUTLINED void check(int round) {
    if (round % 100 == 0)
        throw round;
}

OUTLINED void relay(int round) {
    try {
        check(round);
    } catch (...) {
        note();
        throw;
    }
}

int main() {
    for (int round = 0; round < HOT; round++) {
        try {
            relay(round);
            proceed();
        } catch (int) {
            recover();
        }
    }
}
