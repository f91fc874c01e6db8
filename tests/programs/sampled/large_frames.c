/* Frames that are larger than the copy of the stack. GAP is a function between them that may lack a frame pointer. */
#include <pthread.h>

#ifndef GAP
#define GAP
#endif

static volatile long sink;

__attribute__((noinline)) static void burn(void) {
    for (long i = 0; i < 50000000; i++)
        sink += i;
}

__attribute__((noinline)) static void with_buffer(void) {
    volatile char buffer[65536];
    buffer[0] = 1;
    burn();
    sink += buffer[0];
}

__attribute__((noinline)) GAP static void middle(void) {
    with_buffer();
    sink++;
}

__attribute__((noinline)) static void outer(void) {
    middle();
    sink++;
}

static void *worker(void *unused) {
    outer();
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (argc > 1)
        return pthread_create(&thread, NULL, worker, argv) || pthread_join(thread, NULL);
    outer();
    return 0;
}
