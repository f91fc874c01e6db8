/* Pauses itself while its calls are open, hot, and on another thread. */
#include <profshim.h>
#include <pthread.h>
#include <unistd.h>

static volatile int sink;
static pthread_barrier_t turn;

__attribute__((noinline)) void tiny(void) { sink++; }
__attribute__((noinline)) void afterwards(void) { sink++; }

__attribute__((noinline)) void many(int count) {
    for (int i = 0; i < count; i++)
        tiny();
}

__attribute__((noinline)) void ends_paused(void) {
    profshim_pause();
    sink++;
}

__attribute__((noinline)) void begins_paused(void) {
    profshim_resume();
    afterwards();
    sink++;
}

void *other(void *unused) {
    for (int round = 0; round < 3; round++) {
        many(100000);
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, other, NULL);
    many(100000);
    pthread_barrier_wait(&turn);
    ends_paused();
    pthread_barrier_wait(&turn);
    many(5000);
    usleep(1000000);
    pthread_barrier_wait(&turn);
    begins_paused();
    pthread_barrier_wait(&turn);
    many(7);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    return pthread_join(thread, NULL);
}
