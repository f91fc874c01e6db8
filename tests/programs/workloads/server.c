/* Three workers serve N requests (the first argument). Most CPU time is in render, but the slow
 * requests have another cause: one in 1,000 sleeps 20 ms in flush_to_disk while it holds
 * cache_lock, and the other workers queue behind it. Build with -pthread. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define SPIN(rounds) for (volatile int spin = 0; spin < (rounds); spin++)

enum { WORKERS = 3 };

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int next_id;
static int requests = 3000;

KEEP void parse(void) { SPIN(3000); }
KEEP void render(void) { SPIN(12000); }
KEEP void flush_to_disk(void) {
    usleep(20000);
    SPIN(1);
}
KEEP void cache_evict(void) {
    flush_to_disk();
    SPIN(1);
}
KEEP void wait_for_request(void) {
    usleep(200);
    SPIN(1);
}

KEEP void cache_lookup(int id) {
    pthread_mutex_lock(&cache_lock);
    SPIN(200);
    if (id % 1000 == 777)
        cache_evict();
    pthread_mutex_unlock(&cache_lock);
}

KEEP void handle_request(int id) {
    parse();
    cache_lookup(id);
    render();
    SPIN(1);
}

KEEP void *worker(void *unused) {
    for (int id; (id = next_id++) < requests;) {
        wait_for_request();
        handle_request(id);
    }
    return unused;
}

int main(int argc, char **argv) {
    pthread_t threads[WORKERS];

    if (argc > 1)
        requests = atoi(argv[1]);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
