// flags: -pthread -lm
// exit: 0
// calls: relay 40000
// calls: blend 40000
// edge: worker relay 40000
// edge: worker blend 40000
/* The hooks must leave errno (exit 3), floating-point arguments and results (4) and
 * the floating-point flags (5) alone, even on their slow paths. All sums are exact. */
#include <errno.h>
#include <fenv.h>
#include <pthread.h>

static volatile long relays, blends;
static volatile int failure;

__attribute__((noinline)) static void relay(int expected) {
    relays++;
    if (errno != expected)
        failure = 3;
    errno = expected + 1;
}

__attribute__((noinline)) static long double blend(double a, float b, double c, long double d) {
    blends++;
    return a + 2 * b + 4 * c + 8 * d;
}

__attribute__((noinline)) static void *worker(void *arg) {
    feclearexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 20000; i++) {
        errno = 1000 + i;
        relay(1000 + i);
        if (errno != 1001 + i)
            failure = 3;
        if (blend(i, i + 0.5f, i + 0.25, i + 0.125L) != 15.0L * i + 3)
            failure = 4;
    }
    if (fetestexcept(FE_ALL_EXCEPT))
        failure = 5;
    return arg;
}

int main(void) {
    pthread_t thread;

    worker(NULL);
    if (pthread_create(&thread, NULL, worker, NULL) != 0)
        return 2;
    pthread_join(thread, NULL);
    return failure ? failure : !(relays == 40000 && blends == 40000);
}
