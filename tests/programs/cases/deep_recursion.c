// flags: -pthread
// exit: 0
// calls: dive 100000
// calls: bottom 1
// calls: after 1
// edge: worker dive 1
// edge: dive dive 99999
// edge: dive bottom 1
// edge: worker after 1
/* 100,000 live frames overflow a fixed shadow stack or a 16-bit depth field. */
#include <pthread.h>

static volatile long dives, bottoms, afters;

__attribute__((noinline)) static void bottom(void) { bottoms++; }
__attribute__((noinline)) static void after(void) { afters++; }

__attribute__((noinline)) static void dive(int left) {
    if (left > 1)
        dive(left - 1);
    else
        bottom();
    dives++;
}

__attribute__((noinline)) static void *worker(void *arg) {
    dive(100000);
    after();
    return arg;
}

int main(void) {
    pthread_attr_t attr;
    pthread_t thread;

    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, 64 << 20);
    if (pthread_create(&thread, &attr, worker, NULL) != 0)
        return 2;
    pthread_join(thread, NULL);
    return !(dives == 100000 && bottoms == 1 && afters == 1);
}
