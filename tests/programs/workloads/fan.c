/* Makes CALLS calls in each of THREADS threads, spread over 10 to the power DEPTH stacks: its three arguments. */
#include <pthread.h>
#include <stdlib.h>

#define TEN(each, level, next)                                                                               \
    each(level, next, 0) each(level, next, 1) each(level, next, 2) each(level, next, 3) each(level, next, 4) \
        each(level, next, 5) each(level, next, 6) each(level, next, 7) each(level, next, 8) each(level, next, 9)
#define DEFINE(level, next, digit)                   \
    static void level##digit(long path, int depth) { \
        if (depth > 1)                               \
            (next)[path % 10](path / 10, depth - 1); \
        sink = digit;                                \
    }
#define NAME(level, next, digit) level##digit,
#define LEVEL(level, next) TEN(DEFINE, level, next) static Step level[] = {TEN(NAME, level, next)};

enum { MOST_THREADS = 1000, MOST_DEPTH = 5 };

typedef void (*volatile Step)(long path, int depth);

static _Thread_local volatile int sink;
static Step none[10];
static long calls, wanted_depth;

LEVEL(e, none)
LEVEL(d, e)
LEVEL(c, d)
LEVEL(b, c)
LEVEL(a, b)

static void *run(void *unused) {
    for (long path = 0; path < calls / wanted_depth; path++)
        a[path % 10](path / 10, (int)wanted_depth);
    return unused;
}

int main(int argc, char **argv) {
    long threads = argc == 4 ? atol(argv[2]) : 0;
    if (threads < 1 || threads > MOST_THREADS || (wanted_depth = atol(argv[3])) < 1 || wanted_depth > MOST_DEPTH)
        return 2;
    calls = atol(argv[1]);
    static pthread_t all[MOST_THREADS];
    for (long i = 0; i < threads; i++)
        pthread_create(&all[i], NULL, run, NULL);
    for (long i = 0; i < threads; i++)
        pthread_join(all[i], NULL);
}
