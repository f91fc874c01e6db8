/* Three threads wait from the start, and the main one works now and then until the file `go` exists. */
#include <pthread.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile long sink;

KEEP void *idle_worker(void *unused) {
    (void)unused;
    for (;;)
        pause();
}

KEEP void work(void) {
    for (int i = 0; i < 1000000; i++)
        sink++;
}

int main(void) {
    pthread_t thread;
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, idle_worker, NULL);
    while (access("go", F_OK) != 0 && access("idle_workers", F_OK) == 0) {
        work();
        usleep(10000);
    }
    return 0;
}
