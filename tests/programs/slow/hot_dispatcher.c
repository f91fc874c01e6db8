/* A dispatcher so hot that it is only counted, some of whose calls are slow in the way that the argument names. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(clang-diagnostic-unknown-attributes): only gcc builds this
#define KEEP __attribute__((noipa))

enum { QUICK_CALLS = 1000000, SLOW_US = 60000, BYTES = 1 << 20 };

static volatile long sink;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static char bytes[BYTES];
static void *(*volatile find_byte)(const void *, int, size_t) = memchr;

static inline __attribute__((always_inline, no_instrument_function)) long cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

KEEP static void command(int how) {
    if (how == 'r' || how == 'k')
        for (long end = cpu_us() + SLOW_US; cpu_us() < end;)
            for (int i = 0; i < 20; i++)
                sink += find_byte(bytes, 1, BYTES) != NULL;
    if (how == 's' || how == 'S')
        usleep(how == 's' ? SLOW_US : 6 * SLOW_US);
    if (how == 'l') {
        pthread_mutex_lock(&table_lock);
        pthread_mutex_unlock(&table_lock);
    }
    if (how == 'k')
        kill(getpid(), SIGKILL);
    sink++;
}

KEEP static void dispatch(int how) {
    command(how);
    sink++;
}

KEEP static void serve(void) {
    for (int i = 0; i < QUICK_CALLS; i++)
        dispatch(0);
}

KEEP static long walk(int depth) { return depth ? walk(depth - 1) + walk(depth - 1) + sink : 1; }

KEEP static void *hold(void *is_held) {
    pthread_mutex_lock(&table_lock);
    *(volatile int *)is_held = 1;
    usleep(2 * SLOW_US);
    pthread_mutex_unlock(&table_lock);
    return NULL;
}

/* Each letter of the argument is one slow call: running, sleeping, sleeping longer, waiting for a lock, running
 * until killed, or walking a large tree. */
int main(int argc, char **argv) {
    for (const char *how = argc > 1 ? argv[1] : ""; *how; how++) {
        static volatile int is_held;
        pthread_t holder;
        serve();
        if (*how == 'l' && pthread_create(&holder, NULL, hold, (void *)&is_held) == 0)
            while (!is_held)
                usleep(100);
        dispatch(*how);
        for (int i = 0; *how == 'w' && i <= QUICK_CALLS / 8; i++)
            sink += 0 * walk(i < QUICK_CALLS / 8 ? 2 : 25);
    }
    serve();
}
// NOLINTEND(clang-diagnostic-unknown-attributes)
