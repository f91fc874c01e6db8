/* Threads swap, resize and free each other's blocks, while signal handlers map memory and the main thread forks.
 * Prints what churn() allocated and still holds, and what the handlers mapped, as the program itself has counted. */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, WAVES = 5, SLOTS = 1024, FORKS = 4 };

static _Atomic(size_t *) slots[SLOTS]; /* each block starts with its size */
static atomic_long allocations, allocated, mapped;
static long steps = 20000;

static void on_alarm(int signal) {
    (void)signal;
    munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    mapped += 4096;
}

static void *churn(void *seed) {
    unsigned random = (unsigned)(size_t)seed;
    long bytes = 0;
    for (long i = 0; i < steps; i++) {
        int choice = rand_r(&random);
        size_t size = sizeof size + (size_t)rand_r(&random) % (choice % 512 ? 600 : 100000);
        size_t *block = atomic_exchange(&slots[rand_r(&random) % SLOTS], NULL);
        if (choice % 3)
            free(block);
        block = choice % 3 == 0 ? realloc(block, size) : choice % 3 == 1 ? malloc(size) : calloc(1, size);
        bytes += (long)(*block = size);
        free(atomic_exchange(&slots[rand_r(&random) % SLOTS], block));
    }
    allocations += steps;
    allocated += bytes;
    return NULL;
}

__attribute__((noipa)) static void in_child(void) {
    for (int i = 0; i < SLOTS; i++) {
        free(slots[i]);
        slots[i] = malloc(10);
    }
    _exit(0);
}

int main(int argc, char **argv) {
    steps = argc > 1 ? atol(argv[1]) : steps;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    for (size_t wave = 0; wave < WAVES; wave++) {
        pthread_t threads[THREADS];
        pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
        for (size_t i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, churn, (void *)(wave * THREADS + i));
        pthread_sigmask(SIG_BLOCK, &alarm, NULL);
        for (int i = 0, status; i < FORKS; i++) {
            if (fork() == 0)
                in_child();
            assert(wait(&status) > 0 && status == 0);
        }
        for (size_t i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    size_t live = 0;
    for (int i = 0; i < SLOTS; i++)
        live += slots[i] ? *slots[i] : 0;
    printf("%ld|%ld|%zu|%ld\n", allocations, allocated, live, mapped);
}
