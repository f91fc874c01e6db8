// lib: dlopen_reuse_a_lib.c
// lib: dlopen_reuse_b_lib.c
// flags: -pthread
// exit: 0
// edge: apple_run apple_step 360000
// edge: berry_run berry_step 180000
// edge: worker apple_run 3
// edge: worker berry_run 3
/* One thread swaps two libraries at one address, while another has their functions on its fast path. */
#include "case.h"

#include <dlfcn.h>
#include <pthread.h>

static pthread_barrier_t barrier;
static long (*run)(long);

OUTLINED void *worker(void *unused) {
    for (int i = 0; i < 6; i++) {
        pthread_barrier_wait(&barrier);
        run(i % 2 ? HOT / 2 : HOT);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, worker, NULL);
    for (int i = 0; i < 6; i++) {
        void *library = dlopen(i % 2 ? "./libdlopen_reuse_b_lib.so" : "./libdlopen_reuse_a_lib.so", RTLD_NOW);
        run = (long (*)(long))dlsym(library, i % 2 ? "berry_run" : "apple_run");
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        dlclose(library);
    }
    return pthread_join(thread, NULL);
}
