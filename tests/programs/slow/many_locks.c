/* Waits once for each of many static conditions, each from a stack of its own. */
#include <pthread.h>

enum { CONDITIONS = 2500, STEPS = 12 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t conditions[CONDITIONS];

static void walk(int index, int step) {
    if (step == STEPS) {
        pthread_mutex_lock(&mutex);
        pthread_cond_timedwait(&conditions[index], &mutex, &(struct timespec){0});
        pthread_mutex_unlock(&mutex);
    } else if (index >> step & 1) { /* NOLINT(bugprone-branch-clone): each line makes another stack */
        walk(index, step + 1);
    } else {
        walk(index, step + 1);
    }
}

int main(void) {
    for (int index = 0; index < CONDITIONS; index++)
        walk(index, 0);
    return 0;
}
