/* Tiny functions that soon become counted, called in each way that hides their callers from the shim. */
#define APART __attribute__((noinline))
#define INLINED __attribute__((always_inline)) static inline

enum { ROUNDS = 400000, RARELY = 10000 };

static volatile int sink;

APART static void leaf(void) { sink++; }
APART static void only_here(void) { sink++; }
APART static void shared(void) { leaf(); }
APART static void rare(void) { sink++; }
APART __attribute__((cold)) static void unlikely(void) { sink++; }

INLINED void inner(int round) {
    leaf();
    if (round % RARELY == 0)
        rare();
}

INLINED void outer(int round) { inner(round); }

APART static void host(int round) {
    outer(round);
    only_here();
    if (round % 2) {
        unlikely();
        leaf();
    }
}

APART static void left(void) { shared(); }
APART static void right(void) { shared(); }

int main(void) {
    for (int round = 0; round < ROUNDS; round++) {
        host(round);
        left();
        right();
    }
}
