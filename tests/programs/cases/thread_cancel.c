// flags: -pthread
// exit: 0
// calls: worker 20
// edge: worker guarded 20
// edge: guarded block 20
// edge: guarded inner_cleanup 20
// edge: worker outer_cleanup 20
// stack: forget;leaf 20
/* Cancellation unwinds to each cleanup handler in turn, and then the key's destructor runs beneath no call. */
#include "case.h"

#include <pthread.h>
#include <unistd.h>

static pthread_key_t key;
static volatile long work;

OUTLINED void leaf(void *unused) { work += !unused; }
OUTLINED void inner_cleanup(void *value) { leaf(value); }
OUTLINED void outer_cleanup(void *value) { leaf(value); }
OUTLINED void forget(void *value) { leaf(value); }

OUTLINED void block(void) {
    for (;;)
        pause();
}

OUTLINED void guarded(void) {
    pthread_cleanup_push(inner_cleanup, NULL);
    block();
    pthread_cleanup_pop(0);
}

OUTLINED void *worker(void *unused) {
    pthread_setspecific(key, &key);
    pthread_cleanup_push(outer_cleanup, NULL);
    guarded();
    pthread_cleanup_pop(0);
    return unused;
}

int main(void) {
    pthread_key_create(&key, forget);
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, worker, NULL);
        pthread_cancel(thread);
        pthread_join(thread, &result);
        if (result != PTHREAD_CANCELED)
            return 1;
    }
}
