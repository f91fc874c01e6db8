/* A thread waits for a lock, inside a region with a tag. */
#include <profshim.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
static atomic_int has_arrived;

static void *visit(void *unused) {
    PROFSHIM_REGION("request");
    profshim_tag("path", "/\"a\"");
    has_arrived = 1;
    pthread_mutex_lock(&door);
    pthread_mutex_unlock(&door);
    return unused;
}

int main(void) {
    pthread_t visitor;
    pthread_mutex_lock(&door);
    pthread_create(&visitor, NULL, visit, NULL);
    while (!has_arrived)
        usleep(1000);
    usleep(300000);
    pthread_mutex_unlock(&door);
    return pthread_join(visitor, NULL);
}
