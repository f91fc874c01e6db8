// exit: 0
// calls: outer 200
// calls: middle 200
// calls: thrower 200
// calls: release 600
// calls: recover 200
// edge: driver outer 200
// edge: outer middle 200
// edge: middle thrower 200
// edge: thrower release 200
// edge: middle release 200
// edge: outer release 200
// edge: driver recover 200
/* Destructors make calls while an exception unwinds three frames. GCC fires the
 * exit hooks of the unwound frames; Clang does not. */
static volatile long entries, released, recovered;

extern "C" __attribute__((noinline)) void release() { released = released + 1; }
extern "C" __attribute__((noinline)) void recover() { recovered = recovered + 1; }

struct Guard {
    __attribute__((always_inline, no_instrument_function)) ~Guard() { release(); }
};

extern "C" __attribute__((noinline)) void thrower() {
    Guard guard;
    entries = entries + 1;
    throw 7;
}

extern "C" __attribute__((noinline)) void middle() {
    Guard guard;
    entries = entries + 1;
    thrower();
}

extern "C" __attribute__((noinline)) void outer() {
    Guard guard;
    entries = entries + 1;
    middle();
}

extern "C" __attribute__((noinline)) void driver() {
    for (int i = 0; i < 200; i++) {
        try {
            outer();
        } catch (int) {
            recover();
        }
    }
}

int main() {
    driver();
    return !(entries == 600 && released == 600 && recovered == 200);
}
