/* Serves made-up requests for as many seconds as its argument says, or until it is killed. Each request gets a buffer
 * and frees it. A cache fills and then stays as it is. A session is opened for each request, and never closed if that
 * fails. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

enum { CACHE_SLOTS = 512, PAGE_BYTES = 32768, SESSION_BYTES = 16384, BUFFER_BYTES = 8192, REQUESTS_PER_MS = 2 };

static char *cache[CACHE_SLOTS];
static char *volatile in_use;

KEEP static void cache_store(long request) {
    char **slot = &cache[request % CACHE_SLOTS];
    free(*slot);
    *slot = malloc(PAGE_BYTES);
    memset(*slot, 1, 64);
}

KEEP static char *session_open(void) {
    in_use = malloc(SESSION_BYTES);
    memset(in_use, 1, SESSION_BYTES);
    return in_use;
}

KEEP static int parse_request(long request) {
    in_use = malloc(BUFFER_BYTES);
    free(in_use);
    return request % 10 != 0;
}

KEEP static int handle_request(long request) {
    char *session = session_open();
    if (!parse_request(request))
        return 0; /* the leak */
    cache_store(request);
    free(session);
    return 1;
}

static long now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv) {
    long start_ms = now_ms(), last = argc > 1 ? (long)(atof(argv[1]) * 1000) * REQUESTS_PER_MS : -1, served = 0;
    for (long request = 0; request != last; request++) {
        if (request > (now_ms() - start_ms) * REQUESTS_PER_MS)
            usleep(20000);
        served += handle_request(request);
    }
    return !served;
}
