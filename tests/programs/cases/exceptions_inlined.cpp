// exit: 0
// edge: driver() outer(int) 300
// edge: outer(int) inner(int) 300
// edge: outer(int) Guard::~Guard() 300
// edge: Guard::~Guard() release() 300
// edge: driver() recover() 100
// edge: driver() proceed() 300
// stack: main;driver();proceed() 300
/* An exception leaves inlined functions, whose exit hooks clang skips, and is caught in their host. */
#include "case.h"

static volatile long work;

OUTLINED void release() { work = 1; }
OUTLINED void recover() { work = 2; }
OUTLINED void proceed() { work = 3; }

struct Guard {
    ~Guard() { release(); }
};

INLINED void inner(int round) {
    if (round % 3 == 0)
        throw round;
}

INLINED void outer(int round) {
    Guard guard;
    inner(round);
}

OUTLINED void driver() {
    for (int round = 0; round < 300; round++) {
        try {
            outer(round);
        } catch (int) {
            recover();
        }
        proceed();
    }
}

int main() { driver(); }
